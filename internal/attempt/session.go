package attempt

import (
	"context"
	"errors"

	"belay/internal/cleanroom"
	"belay/internal/git"
)

// session keeps a step's worktrees and its worker's thread from one request to the
// next. That only saves time: a request has all that is needed to start without it.
type session struct {
	local  *Local
	repo   *git.Repo
	shared *environment
	terms  Terms
	step   string

	background context.Context // for work that outlasts a request
	cancel     context.CancelFunc

	room    *cleanroom.Room
	tree    *cleanroom.Worktree // the worker's, or nil
	inTree  git.Hash            // the snapshot whose work is still in tree, or ""
	working *work               // an attempt that has no snapshot yet, or nil
	worker  *conversation
	// unconfirmed is the ref of a snapshot that the caller may not have journaled yet, or "".
	unconfirmed string
}

// confirmSnapshot ends the worktree's claim. Until then a crash leaves its work to be saved once more.
func (s *session) confirmSnapshot() error {
	if s.unconfirmed == "" {
		return nil
	}
	s.unconfirmed = ""
	return s.tree.Pooled.Unclaim()
}

func (l *Local) sessionFor(ctx context.Context, req Request) (*session, error) {
	shared, err := l.environmentFor(ctx, req.Terms.Room)
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	s := l.sessions[req.Step]
	if s == nil {
		s = &session{local: l, repo: l.machine.Repo, shared: shared, step: req.Step, room: shared.env.NewRoom(req.Step)}
		s.background, s.cancel = context.WithCancel(context.WithoutCancel(ctx))
		l.sessions[req.Step] = s
	}
	s.terms = req.Terms
	if s.shared != shared {
		return nil, errors.New("a step's terms changed before it was finished")
	}
	return s, nil
}
