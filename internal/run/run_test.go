package run

import (
	"errors"
	"strings"
	"testing"
	"time"

	"belay/internal/agent"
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
	return &Worked{Step: "a", Snapshot: Snapshot{Base: "base", Tree: tree, Files: []File{{Path: "a"}}}}
}

func checked(passed bool) *Checked {
	return &Checked{Step: "a", Results: Results{{Command: "true", Passed: passed}}}
}

func reviewed(tree string, decision Decision, holds ...string) *Reviewed {
	return &Reviewed{Step: "a", Tree: tree, Verdict: Verdict{Decision: decision}, Holds: holds}
}

func TestNext(t *testing.T) {
	var (
		started = &TurnStarted{Agent: "a", Step: "a", Role: Worker}
		ended   = &TurnEnded{Agent: "a", Outcome: Answer}
		retried = &Retried{Steps: []string{"a"}, Note: "Again"}
		yes     = &Answered{Step: "a", Tree: "1", Approve: true}
		wider   = &Revised{Contract: contract("**"), Digest: "wider"}
	)
	richer := &Revised{Contract: contract("a"), Digest: "richer"}
	richer.Contract.Budget.Ops++
	for name, c := range map[string]struct {
		want   Stage
		events []Body
	}{
		"passing evidence":                     {Land, []Body{worked("1"), checked(true), reviewed("1", Pass)}},
		"a review of another tree":             {Review, []Body{worked("1"), checked(true), reviewed("2", Pass)}},
		"a review with no checks":              {Check, []Body{worked("1"), reviewed("1", Pass)}},
		"an empty change":                      {Work, []Body{&Worked{Step: "a"}, checked(true)}},
		"a person cannot pass a failed check":  {Work, []Body{worked("1"), checked(false), reviewed("1", Pass), yes}},
		"a person approves":                    {Land, []Body{worked("1"), checked(true), reviewed("1", Human, "why"), yes}},
		"a person approved another tree":       {Wait, []Body{worked("2"), checked(true), reviewed("2", Human, "why"), yes}},
		"no repair is left":                    {Block, []Body{worked("1"), checked(false), worked("2"), checked(false)}},
		"a retry renews the allowance":         {Work, []Body{worked("1"), checked(false), worked("2"), checked(false), retried}},
		"a retry that the turn heard":          {Check, []Body{retried, started, ended, worked("1")}},
		"a retry that came during the turn":    {Work, []Body{started, retried, ended, worked("1")}},
		"new terms void the evidence":          {Retake, []Body{worked("1"), checked(true), reviewed("1", Pass), wider}},
		"a larger budget keeps it":             {Land, []Body{worked("1"), checked(true), reviewed("1", Pass), richer}},
		"a conflict with the branch is mended": {Work, []Body{worked("1"), checked(true), reviewed("1", Pass), &Combined{Step: "a", Conflicts: []string{"a"}}}},
	} {
		if r := fold(t, c.events...); r.Next(r.Step("a")) != c.want {
			t.Errorf("%s: next is %s, want %s", name, r.Next(r.Step("a")), c.want)
		}
	}
}

func TestAChangedCommandIsShownAsTyped(t *testing.T) {
	before, after := contract("a"), contract("a")
	after.Setup = []string{"make && make deps >log"}
	if got := after.ChangesFrom(before); len(got) != 1 || got[0] != `setup: [] -> ["make && make deps >log"]` {
		t.Errorf("got %q", got)
	}
}

func TestOnlyFinishedTurnsAndDrivenTimeAreSpent(t *testing.T) {
	started := &TurnStarted{Agent: "a", Step: "a", Role: Worker}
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
