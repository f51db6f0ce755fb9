package engine

import (
	"context"
	"sync"

	"belay/internal/agent"
	"belay/internal/config"
	"belay/internal/run"
	"belay/internal/workspace"
)

// shelf lends read-only agents a worktree at the run's tip. All who read one commit share one.
type shelf struct {
	*driver
	lending sync.Mutex
	latest  *edition
}

type edition struct {
	commit  string
	w       *workspace.Worktree
	readers int
}

func (d *driver) newShelf() *shelf { return &shelf{driver: d} }

// reader prepares a thread that reads the tip as it is now. done ends it.
func (s *shelf) reader(ctx context.Context, role run.Role, model config.Model) (talk *conversation, done func(), err error) {
	ed, err := s.borrow(ctx)
	if err != nil {
		return nil, nil, err
	}
	f, err := s.facts(ctx, ed.commit)
	if err == nil {
		talk, err = s.converseAs(ctx, role, agent.Spec{Sandbox: s.policy(ed.w, workspace.Clean, false), Model: model, Skills: f.skills})
	}
	done = func() {
		talk.close()
		s.lending.Lock()
		defer s.lending.Unlock()
		ed.giveBack()
	}
	if err != nil {
		done()
	}
	return talk, done, err
}

func (s *shelf) borrow(ctx context.Context) (*edition, error) {
	s.lending.Lock()
	defer s.lending.Unlock()
	if tip := s.tip(); s.latest == nil || s.latest.commit != tip {
		w, err := s.acquire(ctx, workspace.Clean)
		if err != nil {
			return nil, err
		}
		if err = w.Advance(ctx, tip, ""); err == nil {
			err = w.DropCopies()
		}
		if err != nil {
			w.Release()
			return nil, err
		}
		s.latest.giveBack()
		s.latest = &edition{commit: tip, w: w, readers: 1} // the shelf itself holds the latest
	}
	s.latest.readers++
	return s.latest, nil
}

func (ed *edition) giveBack() {
	if ed == nil {
		return
	}
	if ed.readers--; ed.readers == 0 {
		ed.w.Release()
	}
}

func (s *shelf) close() { s.latest.giveBack() }
