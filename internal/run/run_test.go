package run

import (
	"errors"
	"strings"
	"testing"
	"time"

	"belay/internal/agent"
	"belay/internal/git"
	"belay/internal/journal"
	"belay/internal/plan"
	"belay/internal/problem"
)

func contract(scope string) Contract {
	step := plan.Step{ID: "a", Goal: "Write a", Scope: []string{scope}, Checks: []plan.Check{{Run: "true"}}}
	return Contract{Plan: plan.Plan{Goal: "Write a", Steps: []plan.Step{step}}, Base: "base", Budget: Budget{Repairs: 1, Ops: 4}}
}

// fold stores and reads back an approved run of one step, with an hour between its events.
func fold(t *testing.T, bodies ...Body) *Run {
	t.Helper()
	c, r := contract("a"), New("id")
	for i, entry := range Encode(append([]Body{&Created{Contract: c, Digest: c.Digest()}, &Approved{Digest: c.Digest()}}, bodies...)...) {
		if err := r.Fold([]journal.Record{{Seq: int64(i + 1), Time: time.Unix(int64(i)*3600, 0), Kind: entry.Kind, Body: entry.Body}}); err != nil {
			t.Fatal(err)
		}
	}
	return r
}

func worked(tree string) *Worked {
	return &Worked{Step: "a", Snapshot: Snapshot{Base: "base", Tree: git.Hash(tree), Files: []File{{Path: "a"}}}}
}

func checked(passed bool) *Checked {
	return &Checked{Step: "a", Results: Results{{Command: "true", Passed: passed}}}
}

func reviewed(tree string, decision Decision, holds ...string) *Reviewed {
	return &Reviewed{Step: "a", Tree: git.Hash(tree), Verdict: Verdict{Decision: decision}, Holds: holds}
}

func TestAChangedCommandIsShownAsTyped(t *testing.T) {
	before, after := contract("a"), contract("a")
	after.Setup = []string{"make && make deps >log"}
	if got := after.ChangesFrom(before); len(got) != 1 || got[0] != `setup: [] -> ["make && make deps >log"]` {
		t.Errorf("got %q", got)
	}
}

func TestOnlyFinishedTurnsAndDrivenTimeAreSpent(t *testing.T) {

	r := fold(t,
		&Started{}, started, &TurnEnded{Agent: "a", Outcome: Fault},
		started, &Clock{Millis: 2000}, // and the process dies
		&Started{}, started, &Used{Agent: "a", Tokens: agent.Tokens{Input: 100, Cached: 40, Output: 10}}, &TurnEnded{Agent: "a", Outcome: Answer},
		&Clock{Millis: 1000}, &Stopped{})
	if r.Ops != 1 || r.Tokens != 110 || r.Active != 3*time.Second || r.Usage[0].Unknown != 1 {
		t.Errorf("spent %d operations, %d tokens and %v, with usage %+v", r.Ops, r.Tokens, r.Active, r.Usage)
	}
}

func TestAnUnknownEventAsksForANewerBelay(t *testing.T) {
	_, err := Decode(journal.Record{Kind: "teleported", Body: []byte("{}")})
	if p, ok := errors.AsType[*problem.Error](err); !ok || p.Kind != problem.Broken || !strings.Contains(err.Error(), "belay update") {
		t.Errorf("got %v", err)
	}
}
