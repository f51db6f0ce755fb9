package plan

import (
	"fmt"
	"slices"
	"strings"

	"belay/internal/pattern"
	"belay/internal/suggest"
)

const (
	maxID      = 64
	maxItems   = 5000 // in one scope or forbid list
	maxTimeout = 7 * 24 * 60 * 60
)

// Normalize validates a plan built in code, and puts it in the canonical form that
// Parse gives. It is idempotent, and writes to none of the plan's old slices.
func (p *Plan) Normalize() error {
	v := validator{mistakes: &mistakes{}}
	v.plan(p)
	return v.mistakes.err()
}

type validator struct {
	mistakes *mistakes
	flags    bool // the plan came from flags, so its messages must not speak of steps
	step     int
	id       string
}

// fail reports a mistake in the current step, or in the plan itself.
func (v *validator) fail(key string, item int, format string, args ...any) {
	subject := "step " + quote(v.id)
	switch {
	case v.flags:
		subject = "the change"
	case v.step == noIndex:
		subject = "the plan"
	case v.id == "":
		subject = fmt.Sprintf("step %d", v.step+1)
	}
	v.mistakes.add(v.mistakes.line(location{v.step, key, item}), "%s "+format, append([]any{subject}, args...)...)
}

func (v *validator) plan(p *Plan) {
	v.step = noIndex
	if p.Goal = normalizeText(p.Goal); p.Goal == "" && !v.flags {
		v.fail("goal", noIndex, "has no goal")
	}
	p.Checks, p.Done = v.checks(p.Checks), normalizeTexts(p.Done)
	if len(p.Steps) == 0 {
		v.fail("steps", noIndex, "has no steps")
	}
	if len(p.Steps) > MaxSteps {
		v.fail("steps", noIndex, "has %d steps, and the limit is 1,000; split it into several plans", len(p.Steps))
		return
	}
	p.Steps = slices.Clone(p.Steps)
	taken := map[string]bool{}
	for i := range p.Steps {
		s := &p.Steps[i]
		s.ID = strings.TrimSpace(s.ID)
		v.step, v.id = i, s.ID
		v.checkID(taken)
		v.checkStep(s)
	}
	v.needs(*p)
}

func (v *validator) checkID(taken map[string]bool) {
	lower := strings.ToLower(v.id)
	switch {
	case v.id == "":
		v.fail("id", noIndex, "has no id")
	case isReserved(v.id):
		v.fail("id", noIndex, "has an id that belay keeps for itself; rename it, say to %q", lower+"-step")
	case !isSafeID(v.id):
		v.fail("id", noIndex, "needs a plainer id: up to %d letters and digits, with single dots, dashes or underscores between them", maxID)
	case taken[lower]:
		v.fail("id", noIndex, "has a duplicate id; ids must differ in more than letter case")
	}
	taken[lower] = true
}

func isReserved(id string) bool {
	return strings.EqualFold(id, "planner") || strings.EqualFold(id, "final")
}

// isSafeID reports whether id can be a part of a ref, a file name and a command line.
func isSafeID(id string) bool {
	const marks = "-_."
	odd := func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune(marks, r)
	}
	return id != "" && len(id) <= maxID && !strings.ContainsFunc(id, odd) && strings.TrimLeft(id, marks) == id &&
		!strings.Contains(id, "..") && !strings.HasSuffix(id, ".") && !strings.HasSuffix(strings.ToLower(id), ".lock")
}

func (v *validator) checkStep(s *Step) {
	if s.Goal = normalizeText(s.Goal); s.Goal == "" {
		v.fail("goal", noIndex, "has no goal")
	}
	if len(s.Scope) == 0 {
		v.fail("scope", noIndex, "has no scope; name the files, directories or globs that it may change")
	}
	if len(s.Checks) == 0 {
		v.fail("checks", noIndex, "has no check; give a command that must pass, such as the tests")
	}
	s.Scope, s.Forbid = v.patterns("scope", s.Scope), v.patterns("forbid", s.Forbid)
	if len(s.Scope) > 0 && !slices.ContainsFunc(s.Scope, func(p string) bool { return !insideAny(p, s.Forbid) }) {
		v.fail("forbid", noIndex, "forbids its whole scope, so nothing could land")
	}
	s.Checks, s.Done, s.Integrations = v.checks(s.Checks), normalizeTexts(s.Done), normalizeTexts(s.Integrations)
	s.Model, s.Effort = normalizeText(s.Model), strings.ToLower(normalizeText(s.Effort))

	s.Tests = TestPolicy(strings.ToLower(normalizeText(string(s.Tests))))
	policies := []string{string(TestsAllow), string(TestsAsk), string(TestsAddOnly), string(TestsNever)}
	if s.Tests != "" && !slices.Contains(policies, string(s.Tests)) {
		v.fail("tests", noIndex, "has the unknown test policy %s%s", quote(string(s.Tests)), suggest.Hint(string(s.Tests), policies))
	}
	if s.Prove && s.Tests == TestsNever {
		v.fail("prove", noIndex, "must prove its tests, but may never write one; drop prove, or set tests to add-only")
	}
}

func (v *validator) patterns(key string, raw []string) []string {
	if len(raw) > maxItems {
		v.fail(key, noIndex, "has over 5,000 %s paths; name their directories instead", key)
		return nil
	}
	var out []string
	for i, item := range raw {
		p, err := pattern.Clean(item)
		switch {
		case err != nil:
			v.fail(key, i, "has the %s path %s, which %v", key, quote(item), err)
		case key == "scope" && pattern.InGit(p):
			v.fail(key, i, "has the scope path %s, which is git's own and cannot be changed", quote(item))
		default:
			out = append(out, p)
		}
	}
	return distinct(out)
}

func (v *validator) checks(raw []Check) []Check {
	var out []Check
	for i, c := range raw {
		command, err := cleanCommand(normalizeText(c.Run))
		if err != nil {
			v.fail("checks", i, "has the check %s, which %v", quote(c.Run), err)
		}
		if c.Timeout < 0 || c.Timeout > maxTimeout {
			v.fail("checks", i, "gives the check %s a timeout that is not between 1 second and 7 days", quote(c.Run))
		}
		report := normalizeText(c.Report)
		if report != "" {
			if report, err = pattern.Clean(report); err != nil {
				v.fail("checks", i, "has the report path %s, which %v", quote(c.Report), err)
			} else if strings.HasPrefix(report, "$") {
				v.fail("checks", i, "has the report path %s, but no shell expands it; give a path from the repository's root", quote(c.Report))
			} else if report == "." || pattern.InGit(report) {
				v.fail("checks", i, "has the report path %s; name the JUnit XML files that the check writes", quote(c.Report))
			}
		}
		out = append(out, Check{Run: command, Timeout: c.Timeout, Report: report})
	}
	return distinctChecks(out)
}

func (v *validator) needs(p Plan) {
	ids, index := p.IDs(), p.index()
	for i := range p.Steps {
		s := &p.Steps[i]
		v.step, v.id = i, s.ID
		for j, need := range s.Needs {
			need = normalizeText(need)
			if _, known := index[need]; !known && need != "" && !v.mistakes.full() {
				v.fail("needs", j, "needs the unknown step %s%s", quote(need), suggest.Hint(need, ids))
			}
		}
		s.Needs = normalizeTexts(s.Needs)
	}
	if _, cycle := p.sorted(); cycle != nil {
		v.step, v.id = index[cycle[0]], cycle[0]
		v.fail("needs", noIndex, "is in a cycle: %s", strings.Join(cycle, " needs "))
	}
}

// normalizeText gives text the form that survives a trip through YAML or JSON.
func normalizeText(s string) string {
	s = strings.ReplaceAll(strings.ToValidUTF8(s, "\uFFFD"), "\r\n", "\n")
	return strings.TrimSpace(strings.ReplaceAll(s, "\r", "\n"))
}

func normalizeTexts(raw []string) []string {
	out := make([]string, len(raw))
	for i, s := range raw {
		out[i] = normalizeText(s)
	}
	return distinct(out)
}
