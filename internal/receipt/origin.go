package receipt

import (
	"belay/internal/run"
)

// Origin is what came before a run that follows another, or gates existing commits.
// It only informs: such a run's own checks and review cover its whole branch.
type Origin struct {
	Kind       run.FollowUpKind     `json:"kind"`
	Parent     string               `json:"parent,omitempty"`     // the branch's previous run
	Commits    []run.ExistingCommit `json:"commits"`              // as they were before any rebase
	Protected  []string             `json:"protected,omitempty"`  // protected files that those commits change
	Conflicts  []string             `json:"conflicts,omitempty"`  // that a worker resolved
	Amendments []string             `json:"amendments,omitempty"` // what earlier runs were asked to amend
}

func origin(r *run.Run, clean cleaner) *Origin {
	f := r.Contract.FollowUp
	if f == nil {
		return nil
	}
	return &Origin{
		Kind: f.Kind, Parent: f.Parent, Protected: clean.all(f.Protected), Conflicts: clean.all(f.Conflicts), Amendments: clean.all(f.Amendments),
		Commits: mapped(f.Commits, func(c run.ExistingCommit) run.ExistingCommit {
			return run.ExistingCommit{ID: c.ID, Subject: clean.String(c.Subject)}
		}),
	}
}
