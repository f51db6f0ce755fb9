package driver

import (
	"maps"
	"testing"

	"belay/internal/plan"
)

func TestChainLengths(t *testing.T) {
	step := func(id string, needs ...string) plan.Step {
		return plan.Step{ID: id, Scope: []string{id}, Needs: needs}
	}
	got := chainLengths(plan.Plan{Steps: []plan.Step{step("c", "b"), step("b", "a"), step("a"), step("d", "a", "e"), step("e"), step("alone")}})
	if want := map[string]int{"a": 2, "b": 1, "e": 1}; !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}
