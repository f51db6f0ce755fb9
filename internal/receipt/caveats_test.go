package receipt

import (
	"slices"
	"testing"

	"belay/internal/config"
	"belay/internal/problem"
	"belay/internal/run"
)

func TestCaveatsThatVoidTrustNeedToBeAllowed(t *testing.T) {
	for kind, edit := range map[string]func(*run.Contract){
		config.SandboxOff: func(c *run.Contract) { c.Sandbox.Off = true },
		config.Unconfined: func(c *run.Contract) { c.Backend.Name, c.Backend.Confines = "acp", false },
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
