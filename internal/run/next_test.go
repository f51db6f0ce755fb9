package run

import (
	"slices"
	"testing"

	"belay/internal/git"
)

// Events of the step "a" that many cases share.
var (
	started   = &TurnStarted{Agent: "a", Step: "a", Role: Worker}
	ended     = &TurnEnded{Agent: "a", Outcome: Answer}
	retried   = &Retried{Steps: []string{"a"}, Note: "Again"}
	assigned  = &Assigned{Step: "a", Dir: "dir"}
	submitted = &Submitted{Step: "a"}
	approved  = &Answered{Step: "a", Tree: "1", Approve: true}
	widened   = &Revised{Contract: contract("**"), Digest: "wider"}

	accepted  = []Body{worked("1"), checked(true), reviewed("1", Pass)}
	held      = []Body{worked("1"), checked(true), reviewed("1", Human, "why")}
	exhausted = []Body{worked("1"), checked(false), worked("2"), checked(false)}
	gated     = then(accepted, &Gated{Gate: Gate{Claim: Claim{Step: "a", Commit: "tip"}}})
)

func then(first []Body, rest ...Body) []Body { return slices.Concat(first, rest) }

func retaken(tree string) *Worked {
	w := worked(tree)
	w.Reused = true
	return w
}

func TestNext(t *testing.T) {
	richer := &Revised{Contract: contract("a"), Digest: "richer"}
	richer.Contract.Budget.Ops++
	setAside := worked("1")
	setAside.Snapshot.SetAside = []Aside{{Path: "b"}}
	for name, c := range map[string]struct {
		want   Stage
		events []Body
	}{
		"a new step":                           {Work, nil},
		"a snapshot":                           {Check, []Body{worked("1")}},
		"passing checks":                       {Review, []Body{worked("1"), checked(true)}},
		"passing evidence":                     {Land, accepted},
		"a gate":                               {Done, gated},
		"a gate outlasts a revision":           {Done, then(gated, widened)},
		"a rollback":                           {Work, then(gated, &RolledBack{Steps: []string{"a"}})},
		"a review of another tree":             {Review, []Body{worked("1"), checked(true), reviewed("2", Pass)}},
		"a review with no checks":              {Check, []Body{worked("1"), reviewed("1", Pass)}},
		"an empty change":                      {Work, []Body{&Worked{Step: "a"}, checked(true)}},
		"a conflict with the branch is mended": {Work, then(accepted, &Combined{Step: "a", Conflicts: []string{"a"}})},

		"a human gate":                        {Wait, held},
		"a person approves":                   {Land, then(held, approved)},
		"a person rejects":                    {Work, then(held, &Answered{Step: "a", Tree: "1"})},
		"a person cannot pass a failed check": {Work, []Body{worked("1"), checked(false), reviewed("1", Pass), approved}},
		"a person approved another tree":      {Wait, []Body{worked("2"), checked(true), reviewed("2", Human, "why"), approved}},

		"no repair is left":                 {Block, exhausted},
		"a worker gave no snapshot":         {Block, []Body{&Failed{Step: "a", Why: "no hand-off"}}},
		"a refused tree keeps its verdict":  {Block, []Body{worked("1"), checked(true), reviewed("1", Revise), worked("1")}},
		"a retry renews the allowance":      {Work, then(exhausted, retried)},
		"a retry gives only the repairs":    {Block, then(exhausted, retried, worked("3"), checked(false))},
		"a retry clears a failure":          {Work, []Body{&Failed{Step: "a", Why: "no hand-off"}, retried}},
		"a retry before the turn":           {Check, []Body{retried, started, ended, worked("1")}},
		"a retry during the turn":           {Work, []Body{started, retried, ended, worked("1")}},
		"the turn after that answers it":    {Check, []Body{started, retried, ended, worked("1"), started, ended, worked("2")}},
		"a person's edits answer it too":    {Check, []Body{started, retried, &Started{}, assigned, submitted, worked("1")}},
		"a retake does not answer a retry":  {Work, then(accepted, widened, retried, retaken("1"))},
		"a retake comes before the retry":   {Retake, then(accepted, retried, widened)},
		"new terms void the evidence":       {Retake, then(accepted, widened)},
		"a larger budget keeps it":          {Land, then(accepted, richer)},
		"a retake is free":                  {Work, then(exhausted, widened, retaken("2"), checked(false), worked("3"), checked(false))},
		"an unfinished turn is not retaken": {Work, []Body{worked("1"), checked(false), started, widened}},
		"nor are a person's edits":          {Work, []Body{worked("1"), checked(false), assigned, widened}},
		"what was set aside is retaken":     {Retake, []Body{setAside, checked(false), started, widened, ended, worked("2")}},
	} {
		if r := fold(t, c.events...); r.Next(r.Step("a")) != c.want {
			t.Errorf("%s: next is %s, want %s", name, r.Next(r.Step("a")), c.want)
		}
	}
}

func TestNextForTheFinalGate(t *testing.T) {
	snapshot := func(commit string) *Worked {
		return &Worked{Step: FinalID, Snapshot: Snapshot{Commit: git.Hash(commit), Files: []File{{Path: "a"}}}}
	}
	passing, failing := &Checked{Step: FinalID}, &Checked{Step: FinalID, Results: Results{{}}}
	stricter := &Revised{Contract: contract("a"), Digest: "stricter"}
	stricter.Contract.Plan.Done = []string{"It is documented."}
	for name, c := range map[string]struct {
		want   Stage
		events []Body
	}{
		"no snapshot":                      {Retake, nil},
		"a snapshot of an older tip":       {Retake, []Body{snapshot("old"), passing}},
		"a snapshot of the tip":            {Check, []Body{snapshot("tip")}},
		"the only step's review serves":    {Land, []Body{snapshot("tip"), passing}},
		"unless a revision added criteria": {Review, []Body{stricter, snapshot("tip"), passing}},
		"a failure is not repaired":        {Block, []Body{snapshot("tip"), failing}},
		"a retry":                          {Retake, []Body{snapshot("tip"), failing, &Retried{Steps: []string{FinalID}}}},
	} {
		if r := fold(t, then(gated, c.events...)...); r.Next(r.Final) != c.want {
			t.Errorf("%s: next is %s, want %s", name, r.Next(r.Final), c.want)
		}
	}
}
