package engine

import (
	"context"

	"belay/internal/workspace"
)

// prepareSpare checks out a worktree ahead of need, while the backend starts. It runs nothing in it.
func (e *Engine) prepareSpare(ctx context.Context, kind workspace.Kind, commit string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.spares[kind] != nil {
		return
	}
	ready := make(chan *workspace.Worktree, 1)
	e.spares[kind] = ready
	go func() {
		defer close(ready)
		// Whoever needs the worktree meets any error again, and reports it.
		if w, err := e.pool.Acquire(ctx, kind); err == nil {
			_ = w.Reset(ctx, commit, "")
			ready <- w
		}
	}()
}

// acquire takes the spare worktree, or else one from the pool.
func (e *Engine) acquire(ctx context.Context, kind workspace.Kind) (*workspace.Worktree, error) {
	if w := e.takeSpare(kind); w != nil {
		return w, nil
	}
	return e.pool.Acquire(ctx, kind)
}

func (e *Engine) takeSpare(kind workspace.Kind) *workspace.Worktree {
	e.mu.Lock()
	ready := e.spares[kind]
	delete(e.spares, kind)
	e.mu.Unlock()
	if ready == nil {
		return nil
	}
	return <-ready
}

func (e *Engine) dropSpares() {
	for _, kind := range []workspace.Kind{workspace.Work, workspace.Clean} {
		if w := e.takeSpare(kind); w != nil {
			w.Release()
		}
	}
}
