package receipt

import (
	"slices"
	"strings"

	"belay/internal/git"
	"belay/internal/plan"
	"belay/internal/run"
)

// NotPassed gives those of the checks that the final gate did not pass on the subject.
// redact is applied to a command that is not found as it is, since the receipt's were redacted.
func (s Statement) NotPassed(checks []plan.Check, redact func(string) string) []plan.Check {
	final := s.Predicate.Final.Attempt
	if final == nil {
		return checks
	}
	return slices.DeleteFunc(notPassed(checks, final.Checks, s.Code().Tree), func(c plan.Check) bool {
		return len(notPassed([]plan.Check{{Run: redact(c.Run)}}, final.Checks, s.Code().Tree)) == 0
	})
}

func notPassed(checks []plan.Check, results run.Results, tree git.Hash) []plan.Check {
	return slices.DeleteFunc(slices.Clone(checks), func(c plan.Check) bool {
		return slices.ContainsFunc(results, func(r run.CheckResult) bool { return r.Passed && r.Command == c.Run && r.Tree == tree })
	})
}

// RequireAllowed refuses a receipt that has a caveat which voids trust, unless its kind is among allowed.
func (v *Verification) RequireAllowed(allowed []string) error {
	var kinds, sentences []string
	for i, kind := range v.CaveatKinds {
		if c := (Caveat{kind, v.Caveats[i]}); c.VoidsTrust() && !slices.Contains(allowed, kind) {
			kinds, sentences = append(kinds, kind), append(sentences, c.Text)
		}
	}
	if len(kinds) == 0 {
		return nil
	}
	kinds = distinct(kinds)
	return invalid("the receipt's evidence cannot be relied on (%s). %s", strings.Join(kinds, ", "), strings.Join(sentences, " ")).
		Then("to accept that, run the same command with --allow " + strings.Join(kinds, ","))
}

func (v *Verification) addCaveat(c Caveat) {
	v.Caveats, v.CaveatKinds = append(v.Caveats, c.Text), append(v.CaveatKinds, c.Kind)
}
