// Package landing puts reviewed work on a branch. It merges, has the result
// checked again, signs the gate and moves the branch.
package landing

import (
	"context"
	"sync"

	"belay/internal/cleanroom"
	"belay/internal/git"
	"belay/internal/plan"
	"belay/internal/redact"
	"belay/internal/run"
	"belay/internal/runstore"
)

// Config is what a Lander works with.
type Config struct {
	Repo     *git.Repo
	Store    *runstore.Store
	Ledger   *runstore.Ledger
	Contract run.Contract
	Redactor *redact.Redactor
	// Check uses the step's own clean room. CheckApart does not, and so may run beside it.
	Check, CheckApart Checker
	// OnWait is called when a step's landing will take time, so that another step can use its place.
	OnWait func(step string)
	// IsAwaited reports whether other work may be waiting for a step.
	IsAwaited func(step string) bool
	// Paused gives the reason to start no further checks, or nil.
	Paused func() error
}

// Checker runs checks for a step on a commit that the Lander has made.
type Checker func(ctx context.Context, step string, on cleanroom.Subject, checks []plan.Check) (run.Results, error)

// Lander lands the steps of one run. It is safe for concurrent use.
type Lander struct {
	config Config
	repo   *git.Repo // signs its commits if the contract says so
	ledger *runstore.Ledger
	mu     sync.Mutex // held while a train is checked and landed

	queueMu         sync.Mutex
	queue           []*entry        // the steps that wait for mu
	expected        map[string]bool // the steps that a train may wait for
	expectedChanged chan struct{}   // receives a value when a step is removed from expected
}

// New gives a Lander for as long as the contract stays the same.
func New(config Config) *Lander {
	l := &Lander{config: config, repo: config.Repo, ledger: config.Ledger, expected: map[string]bool{}, expectedChanged: make(chan struct{}, 1)}
	if config.Contract.Commits.Sign {
		l.repo = l.repo.Signing()
	}
	return l
}
