// Package consent decides whether belay may do something unasked, and otherwise asks.
package consent

import (
	"context"
	"os"
	"slices"

	"belay/internal/problem"
	"belay/internal/run"
)

// Policy says what belay may do in a repository without asking.
type Policy string

// The policies. Each allows what those before it do.
const (
	Safe          Policy = "safe"
	Trusted       Policy = "trusted"
	FullAuthority Policy = "full-authority"
	// Person is the need of something that no policy allows.
	Person Policy = ""
)

// Policies lists them, strictest first.
func Policies() []string { return []string{string(Safe), string(Trusted), string(FullAuthority)} }

// Allows reports whether p is enough for something that needs another policy.
func (p Policy) Allows(need Policy) bool {
	return need != Person && slices.Index(Policies(), string(p)) >= slices.Index(Policies(), string(need))
}

// AllowedWithoutAsking says what a policy allows with no question.
func (p Policy) AllowedWithoutAsking() string {
	switch p {
	case Trusted:
		return "reads, dry runs, planning, read-only workflows, and resuming or retrying within an approved budget"
	case FullAuthority:
		return "all that trusted allows, and approving plans, finalizing and cleaning"
	}
	return "reads, dry runs and planning"
}

// ToApprove is the policy under which a run's contract is approved unasked.
func ToApprove(r *run.Run) Policy {
	c := r.Contract
	if c.ReadOnly() && c.Backend.Confines && !c.Backend.Online && (r.LastApproved == nil || r.LastApproved.Budget == c.Budget) {
		return Trusted
	}
	return FullAuthority
}

// ToFinalize is the policy under which a run is finalized unasked.
func ToFinalize(r *run.Run) Policy {
	if len(r.Gates) == 0 {
		return Safe
	}
	return FullAuthority
}

// Question is something that a person has to decide.
type Question struct {
	Text    string   // such as "Approve this plan?"
	Details []string // what to show with it
	Plan    *run.Run // if set, the person must see this run's plan first
	Command string   // what a person could type instead
	// HumanGate marks a question that is meant for a person. In a coding agent's shell, neither --yes nor the terminal answers it.
	HumanGate bool
	// NoFlag marks a human gate that --yes answers nowhere. It is what a person can do in place of answering.
	NoFlag string
}

// Asker puts a question to the user. It says how it asked, or "" if they declined.
type Asker func(ctx context.Context, q Question) (by string, err error)

// UnansweredError is a question that nobody could be asked. Its kind is problem.Paused.
type UnansweredError struct{ Question Question }

func (e *UnansweredError) Error() string { return "this needs your answer: " + e.Question.Text }

// Grant is consent that was given. Its zero value is none.
type Grant struct {
	By     string // how, in words for the journal and the receipt
	Policy Policy // the policy that gave it, or Person if an answer or a flag did
}

// Supervised reports that one of belay's own agents started this process, which
// then gets no tools and records nothing.
func Supervised() bool { return os.Getenv("BELAY_AGENT") != "" }

// Source is where one command's consent can come from.
type Source struct {
	Yes    bool  // the user said --yes
	Ask    Asker // nil if there is nobody to ask
	Policy func() (Policy, error)
}

// WithoutAsking gives the consent that needs no question, if there is any.
func (s Source) WithoutAsking(need Policy) Grant {
	if Supervised() {
		return Grant{}
	}
	if s.Yes {
		return Grant{By: run.ByFlag}
	}
	// A policy that cannot be read allows nothing.
	if have, err := s.Policy(); err == nil && have.Allows(need) {
		return Grant{By: "policy " + string(have), Policy: have}
	}
	return Grant{}
}

// Get gives consent for something that a policy of need or above allows, and asks for it if it must.
func (s Source) Get(ctx context.Context, need Policy, q Question) (Grant, error) {
	shell := ""
	if q.HumanGate || q.NoFlag != "" {
		shell = agentShell()
	}
	if shell != "" && !Supervised() && (s.Yes || s.Ask == nil) {
		return Grant{}, errAgentShell(shell, q)
	}
	s.Yes = s.Yes && q.NoFlag == ""
	if grant := s.WithoutAsking(need); grant.By != "" {
		return grant, nil
	}
	if Supervised() {
		return Grant{}, problem.New(problem.Paused, "an agent that belay supervises cannot answer this: %s", q.Text)
	}
	if s.Ask == nil && q.NoFlag != "" {
		return Grant{}, problem.New(problem.Paused, "only a person at a terminal can answer this, and --yes cannot: %s", q.Text).Then(q.Command, q.NoFlag)
	}
	if s.Ask == nil {
		return Grant{}, problem.New(problem.Paused, "%w", &UnansweredError{q}).Then(q.Command)
	}
	by, err := s.Ask(ctx, q)
	if err == nil && by == "" {
		err = problem.New(problem.Paused, "you did not agree, so that was not done").Then(q.Command)
	}
	if err == nil && shell != "" && by != run.ByDialog { // An agent can type at a terminal that it opened.
		return Grant{}, errAgentShell(shell, q)
	}
	return Grant{By: by}, err
}

func errAgentShell(variable string, q Question) error {
	return problem.New(problem.Paused, "this is a coding agent's shell (%s is set), and only a person can answer, in a terminal of their own: %s",
		variable, q.Text).Then(q.Command)
}
