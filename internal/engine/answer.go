package engine

import (
	"context"
	"fmt"
	"strings"

	"belay/internal/consent"
	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/runstore"
	"belay/internal/text"
)

// Answer decides a human gate, and does no work. With no step, it is for the only one that waits;
// but a rejection is then first of all for a plan or revision that needs approval.
func (e *Engine) Answer(ctx context.Context, name, id string, approve bool, note string) (*run.Run, error) {
	l, err := e.store.OpenUnfinished(ctx, name)
	if err != nil {
		return nil, err
	}
	if !approve && id == "" && !l.Run().Approved() && l.Run().LastApproved != nil {
		return l.Run(), e.withdraw(ctx, l)
	}
	if !approve && id == "" && l.Run().LastApproved == nil {
		if note != "" {
			return nil, problem.New(problem.Usage, "a note is for a worker, and run %s has had none; plan again with it, or reject without it", l.ID).
				Then("belay plan rebuild "+l.ID+text.Flag("--note", note), "belay reject "+l.ID)
		}
		return e.Cancel(ctx, l.ID)
	}
	waits := func(s *run.Step) bool { return l.Run().Next(s) == run.Wait }
	steps, err := l.Run().StepsWhere(id, waits)
	if err != nil {
		return nil, err
	}
	if len(steps) != 1 {
		return nil, errNotWaiting(l.Run(), id, len(steps))
	}
	step, a := steps[0], *steps[0].Last()
	verb := "reject"
	if approve {
		verb = "approve"
		if err := e.recheckTree(ctx, step, a); err != nil {
			return nil, runstore.FailClosed(l.ID, err)
		}
	}
	by, err := e.consent(ctx, consent.Person, consent.Question{
		Text: fmt.Sprintf("Do you %s step %q, tree %s?", verb, step.ID, a.Tree.Short()),
		Details: []string{
			"Goal: " + step.Goal, "Waits because: " + strings.Join(a.Reviewed.Holds, "; "),
			"Changes: " + text.List(a.Paths(), 20), "Review: " + a.Reviewed.Verdict.Summary,
		},
		Command: "belay " + verb + " " + l.ID + " --step " + step.ID + text.Flag("--note", note), HumanGate: approve,
	})
	if err != nil {
		return nil, err
	}
	return l.Run(), l.DecideDurably(func(r *run.Run) ([]run.Body, error) {
		if !waits(step) || step.Last().Commit != a.Commit {
			return nil, problem.New(problem.Paused, "step %q changed while you were looking at it", step.ID).Then("belay status " + l.ID)
		}
		return []run.Body{&run.Answered{Step: step.ID, Attempt: a.Number, Tree: a.Tree, Approve: approve, Note: note, By: by}}, r.RequireOpen()
	})
}

func errNotWaiting(r *run.Run, id string, waiting int) error {
	next := r.Summary().Next
	switch {
	case waiting > 1:
		return problem.New(problem.Usage, "several steps wait for a person; name one with --step").Then("belay status " + r.ID)
	case id == "" && len(r.Askers()) > 0:
		id = r.Askers()[0]
		fallthrough
	case r.OpenQuestion(id) != nil:
		return problem.New(problem.Usage, "%s has asked a question, so there is nothing to approve or reject", id).Then(r.AnswerCommand(id))
	case id == "":
		return problem.New(problem.Usage, "no step of run %s waits for a person", r.ID).Then(append(next, "belay cancel "+r.ID)...)
	case r.Next(r.Step(id)) == run.Block:
		return problem.New(problem.Blocked, "%s\nA person cannot turn that into a gate.", r.Why(r.Step(id))).Then(r.Remedies(r.Step(id))...)
	}
	return problem.New(problem.Usage, "step %q does not wait for a person: it is %s", id, r.StepStatus(r.Step(id)).State).Then(next...)
}

// recheckTree confirms that what a person approves is what was checked and reviewed.
func (e *Engine) recheckTree(ctx context.Context, step *run.Step, a run.Attempt) error {
	rev := a.Ref
	if step.ID == run.FinalID {
		rev = string(a.Commit)
	}
	tree, err := e.Repo.Lookup(ctx, rev+"^{tree}")
	if err == nil && tree != a.Tree {
		return problem.New(problem.Integrity, "%s no longer holds the tree that was reviewed, %s", rev, a.Tree.Short())
	}
	return err
}
