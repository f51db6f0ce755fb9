package proposal

import (
	"fmt"
	"testing"

	"belay/internal/git"
	"belay/internal/plan"
	"belay/internal/run"
)

// gatedRun is a run in which each of the steps has a gate.
func gatedRun(steps ...plan.Step) *run.Run {
	r := run.New("1234")
	for i := range steps {
		steps[i].ID = fmt.Sprint("s", i)
	}
	r.Apply(run.Event{Body: &run.Created{Contract: run.Contract{Plan: plan.Plan{Goal: "Goal", Steps: steps}}}})
	for _, s := range steps {
		r.Apply(run.Event{Body: &run.Gated{Gate: run.Gate{Claim: run.Claim{Step: s.ID, Commit: git.Hash(s.ID)}}}})
	}
	return r
}

func TestInheritedStepIsNoLooserThanItsParents(t *testing.T) {
	paths := func(items ...string) []string { return items }
	for name, test := range map[string]struct {
		steps []plan.Step
		want  plan.Step
	}{
		"scopes add up": {
			[]plan.Step{{Scope: paths("a")}, {Scope: paths("a", "b")}},
			plan.Step{Scope: paths("a", "b")},
		},
		"the network and integrations need every step": {
			[]plan.Step{{Network: true, Integrations: paths("x", "y")}, {Integrations: paths("y")}},
			plan.Step{Integrations: paths("y")},
		},
		"a single step keeps its network": {[]plan.Step{{Network: true}}, plan.Step{Network: true}},
		"a person and the strictest test policy need one": {
			[]plan.Step{{Tests: plan.TestsAddOnly}, {Human: true, Tests: plan.TestsAllow}},
			plan.Step{Human: true, Tests: plan.TestsAddOnly},
		},
		"a forbidden path stays, unless another step may change all of it": {
			[]plan.Step{{Scope: paths("src"), Forbid: paths("src/api", "src/db")}, {Scope: paths("src/api", "src/db/seed")}},
			plan.Step{Scope: paths("src", "src/api", "src/db/seed"), Forbid: paths("src/db")},
		},
	} {
		if got := inheritedPlan(gatedRun(test.steps...)).Steps[0]; run.Digest(got) != run.Digest(test.want) {
			t.Errorf("%s: got %+v, want %+v", name, got, test.want)
		}
	}
}
