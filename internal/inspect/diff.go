package inspect

import (
	"context"
	"io"

	"belay/internal/commitinfo"
	"belay/internal/git"
	"belay/internal/run"
)

// DiffQuery chooses a change. With no step it is the branch or, before any gate, the latest snapshot.
type DiffQuery struct {
	Step     string
	SetAside bool // what was left out, rather than what lands
}

// Change is a range of commits, and the files that differ.
type Change struct {
	From  git.Hash   `json:"from"`
	To    git.Hash   `json:"to"`
	Files []run.File `json:"files"`
}

// Change finds the commits that a query means. From and To are equal if nothing has changed yet.
func (in *Inspector) Change(ctx context.Context, r *run.Run, q DiffQuery) (c Change, err error) {
	c = Change{From: r.Contract.Base, To: r.Tip()}
	var step *run.Step
	if q.Step != "" {
		if step, err = r.FindStep(q.Step); err != nil {
			return c, err
		}
	} else if len(r.Gates) == 0 || q.SetAside {
		for _, s := range r.Steps {
			if r.Agent(s.ID) != nil && step == nil || s.Last() != nil && (!q.SetAside || len(s.SetAside()) > 0) {
				step = s
			}
		}
	}
	if step != nil && step.ID != run.FinalID {
		if c, err = in.stepChange(ctx, r, step, q.SetAside); err != nil {
			return c, err
		}
	} else if q.SetAside {
		c.From = c.To
	}
	_, c.Files, err = commitinfo.Compare(ctx, in.Repo, c.From, c.To)
	return c, err
}

func (in *Inspector) stepChange(ctx context.Context, r *run.Run, step *run.Step, setAside bool) (Change, error) {
	none := Change{From: r.Tip(), To: r.Tip()}
	if setAside {
		for _, a := range step.Attempts {
			if a.Whole != "" {
				none = Change{From: a.Commit, To: a.Whole}
			}
		}
		return none, nil
	}
	if step.Gate != nil {
		return Change{From: step.Gate.From(), To: step.Gate.Commit}, nil
	}
	if a := step.Last(); a != nil {
		return Change{From: a.Base, To: a.Commit}, nil
	}
	// A process that was killed left its edits in the worktree.
	if err := in.Pool.Salvage(ctx, r.PartialRef(*step)); err != nil {
		return none, err
	}
	partial, err := in.Repo.Lookup(ctx, r.PartialRef(*step))
	if err != nil || partial == "" {
		return none, err
	}
	base, err := in.Repo.Resolve(ctx, string(partial)+"^")
	return Change{From: base, To: partial}, err
}

// Diff writes a change as a patch, or as a summary.
func (in *Inspector) Diff(ctx context.Context, c Change, stat bool, w io.Writer) error {
	return in.Repo.Diff(ctx, git.DiffRequest{From: c.From, To: c.To, Stat: stat}, w)
}
