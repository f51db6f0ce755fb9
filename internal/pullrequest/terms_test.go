package pullrequest

import (
	"testing"

	"belay/internal/run"
)

func TestARoundCanAffordItsRepairs(t *testing.T) {
	for name, test := range map[string]struct {
		reviewers int
		limits    Limits
		wantOps   int
	}{
		"one reviewer":            {1, Limits{Repairs: new(3)}, 4*2 + 1},
		"three reviewers":         {3, Limits{Repairs: new(3)}, 4*4 + 3},
		"the user's limit stands": {3, Limits{Repairs: new(3), Ops: 5}, 5},
	} {
		r := &run.Run{}
		r.Contract.Agents.Also = make([]run.Judge, test.reviewers-1)
		if got := test.limits.Terms(r).Budget.Ops; got != test.wantOps {
			t.Errorf("%s: a round has %d operations, want %d", name, got, test.wantOps)
		}
	}
}
