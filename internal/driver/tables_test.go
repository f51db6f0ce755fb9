package driver_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"belay/internal/config"
	"belay/internal/git/gittest"
	"belay/internal/run"
)

type troubles = map[string][]string

// row is a plan, what goes wrong in it, and the turns and states that must follow.
type row struct {
	steps    []string
	troubles troubles
	budget   run.Budget
	bounds   run.Bounds
	tokens   int64

	turns, states, stop string
}

func (r row) check(t *testing.T) {
	t.Parallel()
	f := &fake{t: t, troubles: r.troubles, tokens: r.tokens}
	r.budget.Parallel = 1
	got, err := f.drive(r.steps, r.budget, r.bounds)
	turns := slices.DeleteFunc(f.calls, func(call string) bool { return strings.HasPrefix(call, "check") })
	gittest.Equal(t, strings.Join(turns, ", "), r.turns)
	gittest.Equal(t, stages(got), r.states)
	if !strings.Contains(fmt.Sprint(err), cmp.Or(r.stop, "<nil>")) {
		t.Errorf("it stopped with %v, not %q", err, r.stop)
	}
}

func TestScheduler(t *testing.T) {
	for name, r := range map[string]row{
		"a step waits for what it needs": {
			steps: []string{"b a", "a"}, turns: "work a, review a, work b, review b, review final", states: "done done",
		},
		"a blocked step holds only those that need it": {
			steps: []string{"a", "b a", "c"}, troubles: troubles{"check a": {"fail"}},
			turns: "work a, work c, review c", states: "block work done", stop: `step "a" is blocked`,
		},
		"a step that waits for a person gives up its place": {
			steps: []string{"a", "b"}, troubles: troubles{"review a": {"human"}},
			turns: "work a, review a, work b, review b", states: "wait done", stop: "waits for a person",
		},
		"--steps": {steps: []string{"a", "b"}, bounds: run.Bounds{Steps: 1}, turns: "work a, review a", states: "done work"},
		"--until": {
			steps: []string{"a", "b", "c b"}, bounds: run.Bounds{Until: "c"},
			turns: "work b, review b, work c, review c", states: "work done done",
		},
		"a short outage is tried again": {
			steps: []string{"a"}, troubles: troubles{"work a": {"outage", "outage"}}, turns: "work a, work a, work a, review a", states: "done",
		},
		"a long outage halts every step": {
			steps: []string{"a", "b"}, troubles: troubles{"work a": slices.Repeat([]string{"outage"}, 9)},
			turns: "work a, work a, work a, work a", states: "work work", stop: "not answering",
		},
	} {
		t.Run(name, r.check)
	}
}

func TestBudget(t *testing.T) {
	for name, r := range map[string]row{
		"a failed check and a failed review each take a repair": {
			steps: []string{"a"}, budget: run.Budget{Repairs: 2}, troubles: troubles{"check a": {"fail"}, "review a": {"fail"}},
			turns: "work a, work a, review a, work a, review a", states: "done",
		},
		"repairs run out": {
			steps: []string{"a"}, budget: run.Budget{Repairs: 1}, troubles: troubles{"review a": {"fail", "fail"}},
			turns: "work a, review a, work a, review a", states: "block", stop: "blocked after 2 attempts",
		},
		"no work starts that could not be reviewed": {
			steps: []string{"a", "b"}, budget: run.Budget{Ops: 3, OpsFixed: true}, turns: "work a, review a", states: "done work", stop: "--max-ops",
		},
		"an outage costs no operation": {
			steps: []string{"a"}, budget: run.Budget{Ops: 2, OpsFixed: true}, troubles: troubles{"review a": {"outage"}},
			turns: "work a, review a, review a", states: "done",
		},
		"the last tenth of the tokens is for reviews": {
			steps: []string{"a", "b"}, budget: run.Budget{Tokens: 100}, tokens: 45, turns: "work a, review a", states: "done work", stop: "--max-tokens",
		},
	} {
		t.Run(name, r.check)
	}
}

func TestParallelStepsFillTheirPlaces(t *testing.T) {
	for _, parallel := range []int{1, 3} {
		f := &fake{t: t, meeting: parallel}
		r, err := f.drive(strings.Fields("a b c d e"), run.Budget{Parallel: parallel}, run.Bounds{})
		gittest.OK(t, err)
		gittest.Equal(t, f.most, parallel)
		gittest.Equal(t, r.Passed(), true)
		gittest.Equal(t, gittest.Sh(t, f.repo.Root, "git diff --name-only main belay/test | xargs"), "a b c d e")
	}
}

func TestChecksThatCouldDisturbEachOtherTakeTurns(t *testing.T) {
	steps := strings.Fields("a b c d")
	f := &fake{t: t, meeting: len(steps), sandbox: config.Sandbox{Off: true}}
	_, err := f.drive(steps, run.Budget{Parallel: len(steps)}, run.Bounds{})
	gittest.OK(t, err)
	gittest.Equal(t, f.mostChecking, 1)
}
