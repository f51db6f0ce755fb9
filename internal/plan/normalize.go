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

// Normalize validates a plan built in code, and gives it the one spelling that
// Parse would. It is idempotent, and writes to none of the plan's old slices.
func (p *Plan) Normalize() error {
	v := validator{faults: &faults{}}
	v.plan(p)
	return v.err()
}

type validator struct {
	*faults
	flags bool // the plan came from flags, whose user knows of no steps
	step  int
	id    string
}

// fail reports a fault in the current step, or in the plan itself.
func (v *validator) fail(key string, item int, format string, args ...any) {
	subject := "step " + quote(v.id)
	switch {
	case v.flags:
		subject = "the change"
	case v.step == whole:
		subject = "the plan"
	case v.id == "":
		subject = fmt.Sprintf("step %d", v.step+1)
	}
	v.add(v.line(spot{v.step, key, item}), "%s "+format, append([]any{subject}, args...)...)
}

func (v *validator) plan(p *Plan) {
	v.step = whole
	if p.Goal = prose(p.Goal); p.Goal == "" && !v.flags {
		v.fail("goal", whole, "has no goal")
	}
	p.Checks, p.Done = v.checks(p.Checks), sentences(p.Done)
	if len(p.Steps) == 0 {
		v.fail("steps", whole, "has no steps")
	}
	if len(p.Steps) > MaxSteps {
		v.fail("steps", whole, "has %d steps, and the limit is 1,000; split it into several plans", len(p.Steps))
		return
	}
	p.Steps = slices.Clone(p.Steps)
	taken := map[string]bool{}
	for i := range p.Steps {
		s := &p.Steps[i]
		s.ID = strings.TrimSpace(s.ID)
		v.step, v.id = i, s.ID
		v.identity(taken)
		v.work(s)
	}
	v.needs(*p)
}

func (v *validator) identity(taken map[string]bool) {
	lower := strings.ToLower(v.id)
	switch {
	case v.id == "":
		v.fail("id", whole, "has no id")
	case isReserved(v.id):
		v.fail("id", whole, "has an id that belay keeps for itself; rename it, say to %q", lower+"-step")
	case !isSafeID(v.id):
		v.fail("id", whole, "needs a plainer id: up to %d letters and digits, with single dots, dashes or underscores between them", maxID)
	case taken[lower]:
		v.fail("id", whole, "has a duplicate id; ids must differ in more than letter case")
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

func (v *validator) work(s *Step) {
	if s.Goal = prose(s.Goal); s.Goal == "" {
		v.fail("goal", whole, "has no goal")
	}
	if len(s.Scope) == 0 {
		v.fail("scope", whole, "has no scope; name the files, directories or globs that it may change")
	}
	if len(s.Checks) == 0 {
		v.fail("checks", whole, "has no check; give a command that must pass, such as the tests")
	}
	s.Scope, s.Forbid = v.patterns("scope", s.Scope), v.patterns("forbid", s.Forbid)
	if len(s.Scope) > 0 && !slices.ContainsFunc(s.Scope, func(p string) bool { return !insideAny(p, s.Forbid) }) {
		v.fail("forbid", whole, "forbids its whole scope, so nothing could land")
	}
	s.Checks, s.Done, s.Integrations = v.checks(s.Checks), sentences(s.Done), sentences(s.Integrations)
	s.Model, s.Effort = prose(s.Model), strings.ToLower(prose(s.Effort))

	s.Tests = TestPolicy(strings.ToLower(prose(string(s.Tests))))
	policies := []string{string(TestsAllow), string(TestsAsk), string(TestsAddOnly), string(TestsNever)}
	if s.Tests != "" && !slices.Contains(policies, string(s.Tests)) {
		v.fail("tests", whole, "has the unknown test policy %s%s", quote(string(s.Tests)), suggest.Hint(string(s.Tests), policies))
	}
	if s.Prove && s.Tests == TestsNever {
		v.fail("prove", whole, "must prove its tests, but may never write one; drop prove, or set tests to add-only")
	}
}

func (v *validator) patterns(key string, raw []string) []string {
	if len(raw) > maxItems {
		v.fail(key, whole, "has over 5,000 %s paths; name their directories instead", key)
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
		command, err := cleanCommand(prose(c.Run))
		if err != nil {
			v.fail("checks", i, "has the check %s, which %v", quote(c.Run), err)
		}
		if c.Timeout < 0 || c.Timeout > maxTimeout {
			v.fail("checks", i, "gives the check %s a timeout that is not between 1 second and 7 days", quote(c.Run))
		}
		out = append(out, Check{command, c.Timeout})
	}
	return distinctChecks(out)
}

func (v *validator) needs(p Plan) {
	ids, index := p.IDs(), p.index()
	for i := range p.Steps {
		s := &p.Steps[i]
		v.step, v.id = i, s.ID
		for j, need := range s.Needs {
			need = prose(need)
			if _, known := index[need]; !known && need != "" && !v.full() {
				v.fail("needs", j, "needs the unknown step %s%s", quote(need), suggest.Hint(need, ids))
			}
		}
		s.Needs = sentences(s.Needs)
	}
	if _, cycle := p.sorted(); cycle != nil {
		v.step, v.id = index[cycle[0]], cycle[0]
		v.fail("needs", whole, "is in a cycle: %s", strings.Join(cycle, " needs "))
	}
}

// prose gives text the form that survives a trip through YAML or JSON.
func prose(s string) string {
	s = strings.ReplaceAll(strings.ToValidUTF8(s, "\uFFFD"), "\r\n", "\n")
	return strings.TrimSpace(strings.ReplaceAll(s, "\r", "\n"))
}

func sentences(raw []string) []string {
	out := make([]string, len(raw))
	for i, s := range raw {
		out[i] = prose(s)
	}
	return distinct(out)
}
