package engine

import (
	"context"
	"slices"
	"strings"

	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/suggest"
)

// Policy says what belay may do in a repository without asking.
type Policy string

// The policies. Each allows what those before it do.
const (
	Safe          Policy = "safe"
	Trusted       Policy = "trusted"
	FullAuthority Policy = "full-authority"
	person        Policy = "" // no policy is enough
)

// Unasked says what a policy allows with no question.
func (p Policy) Unasked() string {
	switch p {
	case Trusted:
		return "reads, dry runs, planning, read-only workflows, and resuming or retrying within an approved budget"
	case FullAuthority:
		return "all that trusted allows, and approving plans, finalizing and cleaning"
	}
	return "reads, dry runs and planning"
}

// Policies lists them, strictest first.
func Policies() []string { return []string{string(Safe), string(Trusted), string(FullAuthority)} }

// Question is what the engine needs a person's word on.
type Question struct {
	Text    string   // such as "Approve this plan?"
	Details []string // what to show with it
	Plan    *run.Run // if set, the person must see this run's plan first
	Command string   // what a person could type instead
}

// Asker puts a question to the user. It says how it asked, or "" if they declined.
type Asker func(ctx context.Context, q Question) (by string, err error)

// UnansweredError is a question that nobody could be asked. Its kind is problem.Paused.
type UnansweredError struct{ Question Question }

func (e *UnansweredError) Error() string {
	return "this needs your answer: " + e.Question.Text
}

// Policy is the repository's.
func (e *Engine) Policy() (Policy, error) {
	j, err := e.reader()
	if err != nil {
		return Safe, err
	}
	name, err := j.Policy()
	if !slices.Contains(Policies(), name) {
		return Safe, err
	}
	return Policy(name), err
}

// SetPolicy changes the repository's policy. Loosening it needs a person.
func (e *Engine) SetPolicy(ctx context.Context, name string) error {
	name = strings.ToLower(name)
	if !slices.Contains(Policies(), name) {
		return problem.New(problem.Usage, "there is no policy %q%s", name, suggest.Hint(name, Policies()))
	}
	if !e.allows(Policy(name)) {
		q := Question{Text: "Set this repository's policy to " + name + "?", Command: "belay policy set " + name}
		if _, err := e.consent(ctx, person, q); err != nil {
			return err
		}
	}
	j, err := e.writer()
	if err != nil {
		return err
	}
	return j.SetPolicy(name)
}

func (e *Engine) allows(need Policy) bool {
	have, err := e.Policy()
	return err == nil && need != person && slices.Index(Policies(), string(have)) >= slices.Index(Policies(), string(need))
}

// standing gives the consent that needs no question, or "".
func (e *Engine) standing(need Policy) string {
	switch {
	case Supervised():
		return ""
	case e.Yes:
		return "--yes"
	case e.allows(need):
		have, _ := e.Policy() // allows has just read it
		return "policy " + string(have)
	}
	return ""
}

// consent gets leave for something that a policy of need or above allows, and says how it was given.
func (e *Engine) consent(ctx context.Context, need Policy, q Question) (by string, err error) {
	if by := e.standing(need); by != "" {
		return by, nil
	}
	if Supervised() {
		return "", problem.New(problem.Paused, "an agent that belay supervises cannot answer this: %s", q.Text)
	}
	if e.Ask == nil {
		return "", problem.New(problem.Paused, "%w", &UnansweredError{q}).Then(q.Command)
	}
	if by, err = e.Ask(ctx, q); err == nil && by == "" {
		err = problem.New(problem.Paused, "you did not agree, so that was not done").Then(q.Command)
	}
	return by, err
}

// approvalNeeds is the policy under which a contract is approved unasked.
func approvalNeeds(r *run.Run) Policy {
	if r.Contract.ReadOnly() && r.Contract.Backend.Confines && !r.Contract.Backend.Online && (r.LastApproved == nil || r.LastApproved.Budget == r.Contract.Budget) {
		return Trusted
	}
	return FullAuthority
}

// Approve records approval of a run's plan, and does no work.
func (e *Engine) Approve(ctx context.Context, name string) (*run.Run, error) {
	l, err := e.openUnfinished(ctx, name)
	if err != nil {
		return nil, err
	}
	if l.r.Contract.Unplanned() {
		return nil, problem.New(problem.Usage, "run %s has no plan to approve yet", l.id).Then("belay plan rebuild " + l.id)
	}
	if !l.r.Approved() {
		_, err = l.approve(ctx, "belay approve "+l.id)
	}
	return l.r, err
}

// approve asks for approval of exactly the contract that is shown.
func (l *ledger) approve(ctx context.Context, command string) (by string, err error) {
	digest := l.r.Digest
	q := Question{Text: "Approve this plan?", Plan: l.r, Command: command}
	if by, err = l.e.consent(ctx, approvalNeeds(l.r), q); err != nil {
		return "", err
	}
	return by, l.decide(false, func(r *run.Run) ([]run.Body, error) {
		if r.Digest != digest {
			return nil, problem.New(problem.Paused, "the plan changed while you were looking at it").Then(command)
		}
		return []run.Body{&run.Approved{Digest: digest, By: by}}, unfinished(r)
	})
}

// openUnfinished opens a run that may still change.
func (e *Engine) openUnfinished(ctx context.Context, name string) (*ledger, error) {
	l, err := e.open(ctx, name)
	if err != nil {
		return nil, err
	}
	return l, unfinished(l.r)
}

// unfinished refuses a run that is over. A workflow that landed nothing can always go on.
func unfinished(r *run.Run) error {
	switch {
	case r.Cancelled != nil:
		return problem.New(problem.Usage, "run %s was cancelled", r.ID).Then("belay run GOAL")
	case r.Finalized != nil && (r.Contract.Workflow == nil || r.Sealed != nil):
		return problem.New(problem.Usage, "run %s is finalized, and its branch is yours", r.ID).Then("belay run GOAL")
	}
	return nil
}
