package landing

import (
	"belay/internal/commitmsg"
	"belay/internal/run"
)

// commitMessage is the one that the commit-msg hook passed, or else a new one.
// The agents' words were redacted when they were journaled.
func (l *Lander) commitMessage(step run.Step) string {
	a := step.Last()
	if a.Message != "" {
		return a.Message
	}
	commit := commitmsg.Of(l.ledger.ID, step.Step, l.config.Redactor)
	commit.Conventional, commit.Signoff = l.config.Contract.Commits.Conventional, l.config.Contract.Commits.Signoff
	commit.Title, commit.Summary, commit.Paths, commit.Checkout = a.Report.Title, step.WorkerSummary(), a.Paths(), l.repo.Root
	return commit.Message()
}
