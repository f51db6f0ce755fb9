package run

import (
	"reflect"
	"slices"
	"testing"

	"belay/internal/plan"
	"belay/internal/problem"
)

// observable is all that a user or the engine can see of the step "a" and its run.
type observable struct {
	Status      Status
	Next, Final Stage
	Left        int
	Thread      Thread
	Assignment  Assignment
	KnowsB      bool
}

func observe(r *Run) observable {
	s, status := r.Step("a"), r.Status()
	status.Updated = status.Created
	return observable{status, r.Next(s), r.Next(r.Final), s.Left(r.Contract.Budget), s.Thread, s.Assignment, r.Step("b") != nil}
}

func TestEventsThatChangeNothing(t *testing.T) {
	repaired := []Body{worked("1"), checked(false), worked("2"), checked(true)}
	rolledBack := then(accepted, &RolledBack{Steps: []string{"a"}})
	for name, c := range map[string]struct {
		before []Body
		event  Body
	}{
		"checks of an earlier attempt":        {repaired, &Checked{Step: "a", Attempt: 1, Results: Results{{}}}},
		"checks of an attempt yet to be made": {repaired, &Checked{Step: "a", Attempt: 3, Results: Results{{}}}},
		"checks from before a rollback":       {then(rolledBack, worked("1")), &Checked{Step: "a", Attempt: 1}},
		"a review of an earlier attempt":      {repaired, &Reviewed{Step: "a", Attempt: 1, Tree: "2"}},
		"an answer about another attempt":     {held, &Answered{Step: "a", Attempt: 2, Tree: "1", Approve: true}},
		"a merge of an earlier attempt":       {repaired, &Combined{Step: "a", Attempt: 1, Empty: true}},
		"a second snapshot of one attempt":    {accepted, &Worked{Step: "a", Attempt: 1}},
		"a snapshot from before a rollback":   {rolledBack, &Worked{Step: "a", Attempt: 2}},
		"a failure of an earlier attempt":     {accepted, &Failed{Step: "a", Attempt: 1, Why: "late"}},
		"an assignment of an earlier attempt": {repaired, &Assigned{Step: "a", Attempt: 1}},
		"a submission with no assignment":     {[]Body{assigned, submitted, worked("1"), checked(false)}, submitted},
		"a submission of an earlier attempt":  {[]Body{worked("1"), checked(false), assigned}, &Submitted{Step: "a", Attempt: 1}},
	} {
		if want, got := observe(fold(t, c.before...)), observe(fold(t, then(c.before, c.event)...)); !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\n got %+v\nwant %+v", name, got, want)
		}
	}
}

func TestAttemptNumbersMatchRefsAndAreNeverReused(t *testing.T) {
	r := fold(t, worked("1"), worked("2"), &RolledBack{Steps: []string{"a"}}, &Worked{Step: "a", Attempt: 4}, &Checked{Step: "a", Attempt: 4})
	if a := r.Step("a").Last(); a.Number != 4 || a.Ref != "refs/belay/id/steps/a/4" || a.Checked == nil {
		t.Errorf("got %+v", a)
	}
}

func TestAWithdrawalUndoesTheRevision(t *testing.T) {
	blocked := &Stopped{Exit: problem.Blocked, Reason: "it is blocked"}
	larger := &Revised{Contract: contract("**"), Digest: "larger"}
	larger.Contract.Budget = Budget{Repairs: 5, Ops: 40}
	larger.Contract.Plan.Steps = append(larger.Contract.Plan.Steps, plan.Step{ID: "b"})
	larger.Contract.Plan.Done = []string{"It is documented."}
	richer := &Revised{Contract: contract("a"), Digest: "richer"}
	passed := then(gated, &Worked{Step: FinalID, Snapshot: Snapshot{Commit: "tip", Files: []File{{}}}}, &Checked{Step: FinalID}, &Passed{Commit: "tip"})
	for name, c := range map[string]struct{ before, meanwhile []Body }{
		"a blocked step":         {before: then(exhausted, blocked)},
		"a failed worker":        {before: []Body{started, ended, &Failed{Step: "a", Why: "no hand-off"}, blocked}},
		"a waiting step":         {before: held},
		"a retried step":         {before: then(exhausted, &Retried{Steps: []string{"a"}, Ops: 2})},
		"a passed run":           {before: passed},
		"an answer meanwhile":    {then(held, blocked), []Body{approved}},
		"a submission meanwhile": {[]Body{assigned, blocked}, []Body{submitted}},
	} {
		want := observe(fold(t, then(c.before, c.meanwhile...)...))
		for _, revisions := range [][]Body{{larger}, {larger, widened}, {larger, richer}} {
			events := slices.Concat(c.before, revisions, c.meanwhile)
			if got := observe(fold(t, then(events, fold(t, events...).Withdrawal())...)); !reflect.DeepEqual(got, want) {
				t.Errorf("%s, after %d revisions:\n got %+v\nwant %+v", name, len(revisions), got, want)
			}
		}
	}
}

func TestAWithdrawalKeepsAnApprovedRevision(t *testing.T) {
	events := then(exhausted, widened, &Approved{Digest: widened.Digest}, &Revised{Contract: contract("b"), Digest: "other"})
	if r := fold(t, then(events, fold(t, events...).Withdrawal())...); r.Next(r.Step("a")) != Retake {
		t.Errorf("next is %s", r.Next(r.Step("a")))
	}
}

func TestAWorkflowsStepFollowsItsScope(t *testing.T) {
	revise := func(scope string) *Revised {
		return &Revised{Contract: Contract{Base: "base", Workflow: &Workflow{Scope: []string{scope}}}, Digest: scope}
	}
	r := New("id")
	apply := func(bodies ...Body) {
		for _, b := range bodies {
			r.Apply(Event{Body: b})
		}
	}
	add := func(id, scope string) *StepAdded {
		return &StepAdded{Key: id, Step: plan.Step{ID: id, Scope: []string{scope}}}
	}
	apply(&Created{Contract: revise("src/**").Contract, Digest: "first"}, &Approved{Digest: "first"},
		add("whole", "src/**"), add("part", "src/a/**"), &Returned{}, revise("lib/**"))
	if whole := r.Step("whole"); whole.Scope[0] != "lib/**" || r.Next(whole) != Work || r.Next(r.Step("part")) != Block || r.Returned != nil {
		t.Errorf("after the revision: %+v", r.Status())
	}
	apply(r.Withdrawal())
	if r.Step("whole").Scope[0] != "src/**" || r.Next(r.Step("part")) != Work || r.Returned == nil {
		t.Errorf("after the withdrawal: %+v", r.Status())
	}
}
