package receipt

import (
	"bytes"
	"slices"
	"testing"

	"belay/internal/agent"
	"belay/internal/config"
	"belay/internal/problem"
	"belay/internal/redact"
	"belay/internal/run"
	"belay/internal/sign"
)

func TestCaveatsThatVoidTrustNeedToBeAllowed(t *testing.T) {
	for kind, edit := range map[string]func(*run.Contract){
		config.SandboxOff: func(c *run.Contract) { c.Sandbox.Off = true },
		config.Unconfined: func(c *run.Contract) { c.Backend.Name, c.Backend.Confines, c.Backend.Online = "acp", false, true },
	} {
		s := newStory(t, "Fix it").propose(edit, "a").finish()
		for name, age := range map[string]func(*Predicate){
			"with kinds":             func(*Predicate) {},
			"as 0.1.0 wrote it":      func(p *Predicate) { p.CaveatKinds = nil },
			"with only the data":     func(p *Predicate) { p.Caveats, p.CaveatKinds = nil, nil },
			"of an earlier contract": func(p *Predicate) { p.CaveatKinds, p.Sandbox.Off, p.Backend = nil, false, p.ReviewBackend },
		} {
			statement := s.statement()
			age(&statement.Predicate)
			v := must(s.verify(must(Sign(statement, s.signer))))
			refused(t, v.RequireAllowed([]string{config.Unreviewed}), problem.Integrity, "--allow "+kind)
			if err := v.RequireAllowed([]string{kind}); err != nil {
				t.Errorf("%s, %s: %v", kind, name, err)
			}
		}
	}
}

func TestTestsThatFailedAreNamed(t *testing.T) {
	s := newStory(t, "Fix it").propose(nil, "a").finish()
	s.run.Final.Last().Checked.Results[0].Tests = &run.TestSummary{Flaky: []string{"TestRace"}, KnownFailures: []string{"TestOld"}}
	v := must(s.verify(s.sealed()))
	refused(t, v.RequireAllowed(nil), problem.Integrity, "TestOld")
	if !slices.Contains(v.CaveatKinds, kindFlaky) || v.RequireAllowed([]string{config.KnownFailures}) != nil {
		t.Errorf("got %q", v.CaveatKinds)
	}
	contains(t, string(must(s.receipt().Render(Markdown, Patch{}))), "**Not to be relied on** (`known-failures`)", "second try: TestRace")
}

func TestWhatAgentsLeftOpenIsShownAndRedacted(t *testing.T) {
	const secret = "correct-horse-battery"
	s := newStory(t, "Fix it").propose(func(c *run.Contract) {
		c.Agents.Also = []run.Judge{{Backend: agent.Info{Name: "acp"}, Model: config.Model{Name: "m2"}}}
	}, "a").finish()
	a := s.run.Step("a").Last()
	a.Report, a.Reviewed.Unshown = run.WorkerReport{Title: "Fix the race", Caveats: []string{"Untested with " + secret}}, []string{"lib.so"}
	a.Checked.Results[0].Tests = &run.TestSummary{Line: "412 passed, 3 new", Vanished: []string{"test_" + secret}}
	r := must(Parse(must(Sign(Build(s.run, redact.New([]string{"API_TOKEN=" + secret}, ""), "1.0.0", "--yes"), s.signer))))
	for _, format := range []Format{Markdown, HTML} {
		contains(t, string(must(r.Render(format, Patch{}))), "a: the worker cautions: Untested with", "412 passed, 3 new; tests vanished", "also reviewed by m2 on acp", "not shown all of lib.so")
	}
	if bytes.Contains(r.payload, []byte(secret)) || a.Report.Caveats[0] != "Untested with "+secret {
		t.Errorf("the receipt has the secret, or the run was changed:\n%s", r.payload)
	}
	v := must(r.Verify(t.Context(), nil, must(sign.Trusted(s.keys, ""))))
	refused(t, v.RequireAllowed(nil), problem.Integrity, "--allow unconfined,unreviewed")
}

func TestAFinalCheckOnABorrowedSetupIsNoted(t *testing.T) {
	for _, c := range []struct {
		step         string
		reused, want bool
	}{{run.FinalID, false, true}, {run.FinalID, true, true}, {"a", false, false}} {
		s := newStory(t, "Fix it").propose(nil, "a").finish()
		result := &s.run.Step(c.step).Last().Checked.Results[0]
		result.BorrowedSetup, result.Reused = "layer", c.reused
		v := must(s.verify(s.sealed()))
		if slices.Contains(v.CaveatKinds, kindBorrowed) != c.want || v.RequireAllowed(nil) != nil {
			t.Errorf("%+v: got %q", c, v.CaveatKinds)
		}
	}
}
