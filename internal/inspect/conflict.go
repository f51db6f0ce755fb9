package inspect

import (
	"context"
	"errors"

	"belay/internal/git"
	"belay/internal/run"
	"belay/internal/text"
)

// Conflict is a target that has moved, so that a run's gated branch no longer merges into it.
type Conflict struct {
	Target string   `json:"target"`
	Paths  []string `json:"paths"`
	Next   string   `json:"next"` // the command that resolves it
}

// Reason says so in words.
func (c *Conflict) Reason() string {
	return c.Target + " has moved, and conflicts with the branch in " + text.List(c.Paths, 5)
}

// Conflict tries the merge of a run that has passed, and is nil if there is nothing to say. It moves no ref.
func (in *Inspector) Conflict(ctx context.Context, r *run.Run) (*Conflict, error) {
	if !r.Passed() || len(r.Gates) == 0 || r.Merged != nil || r.Cancelled != nil || r.Onto == "" {
		return nil, nil
	}
	refs, err := in.Repo.Refs(ctx, r.Onto, r.BranchRef())
	target, tip := refs[r.Onto], refs[r.BranchRef()]
	if r.Finalized == nil {
		tip = r.Tip()
	}
	if err != nil || target == "" || tip == "" || target == r.Contract.Base {
		return nil, err
	}
	base, err := in.Repo.ForkPoint(ctx, tip, string(target))
	if errors.Is(err, git.ErrNotFound) || base == tip || base == target {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	merged, err := in.Repo.MergeAsGitWould(ctx, base, target, tip)
	if err != nil || len(merged.Conflicts) == 0 {
		return nil, err
	}
	return &Conflict{Target: git.ShortName(r.Onto), Paths: merged.Conflicts, Next: "belay rebase " + r.ID}, nil
}
