package pullrequest

import (
	"cmp"
	"fmt"
	"time"

	"belay/internal/config"
	"belay/internal/run"
	"belay/internal/text"
)

// DefaultRounds is how many rounds a grant has unless the user says otherwise.
const DefaultRounds = 5

// Limits are what the user said about following. What is zero comes from the run.
type Limits struct {
	Rounds      int
	Ops         int
	Repairs     *int
	Tokens      int64
	Time        time.Duration
	UntilMerged bool
}

// Terms gives each round the budget of the run that is published, unless the limits say otherwise.
func (l Limits) Terms(r *run.Run) run.FollowTerms {
	b := r.Contract.Budget
	if profile, err := config.ProfileNamed(b.Profile); err == nil && r.Contract.FollowUp != nil && r.Contract.FollowUp.NoWorker {
		b.Repairs = profile.Repairs // The run had none only because it had no worker.
	}
	if l.Repairs != nil {
		b.Repairs = *l.Repairs
	}
	// The final gate may take one more review after the last attempt.
	needed := r.Contract.AttemptOps()*(1+b.Repairs) + r.Contract.Agents.ReviewOps()
	b.Ops, b.OpsFixed = cmp.Or(l.Ops, max(b.Ops, needed)), true
	b.Tokens, b.Millis = cmp.Or(l.Tokens, b.Tokens), cmp.Or(l.Time.Milliseconds(), b.Millis)
	return run.FollowTerms{Rounds: cmp.Or(l.Rounds, DefaultRounds), Budget: b, UntilMerged: l.UntilMerged}
}

// agreeWith tells whether the limits ask for nothing but what terms already have.
func (l Limits) agreeWith(terms run.FollowTerms) bool {
	b := terms.Budget
	return cmp.Or(l.Rounds, terms.Rounds) == terms.Rounds && cmp.Or(l.Ops, b.Ops) == b.Ops && (l.Repairs == nil || *l.Repairs == b.Repairs) &&
		cmp.Or(l.Tokens, b.Tokens) == b.Tokens && cmp.Or(l.Time, b.Time()) == b.Time() && (!l.UntilMerged || terms.UntilMerged)
}

// Describe explains terms to the person who approves them, a line each.
func Describe(terms run.FollowTerms) []string {
	b, until, tokens := terms.Budget, "green, merged or closed", ""
	if terms.UntilMerged {
		until = "merged or closed"
	}
	if b.Tokens > 0 {
		tokens = ", " + text.Tokens(b.Tokens) + " tokens"
	}
	return []string{
		fmt.Sprintf("Then follow it until it is %s, for at most %s.", until, text.Count(terms.Rounds, "round")),
		"A round answers failed jobs, comments from people with write access, or a conflict. It keeps the run's scope, checks and network.",
		fmt.Sprintf("Each may spend %s, %s%s and %s. Its result is signed, pushed and replied with, unasked.",
			text.Count(b.Ops, "turn"), text.Count(b.Repairs, "repair"), tokens, text.Duration(b.Time())),
	}
}
