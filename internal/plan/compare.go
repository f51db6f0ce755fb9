package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"belay/internal/text"
)

// Compare says what changed from one plan to the next, a line for each
// difference. Nothing is clipped, because a person approves by these lines.
func Compare(before, after Plan) []string {
	var c changes
	c.value("goal", before.Goal, after.Goal)
	c.list("final check", describeChecks(before.Checks), describeChecks(after.Checks))
	c.list("criterion", before.Done, after.Done)
	was, is := before.index(), after.index()
	var keptBefore, keptAfter []string
	for _, s := range before.Steps {
		if _, kept := is[s.ID]; kept {
			keptBefore = append(keptBefore, s.ID)
		} else {
			c.add("step %s removed", s.ID)
		}
	}
	for _, s := range after.Steps {
		old := Step{Goal: s.Goal}
		if i, kept := was[s.ID]; kept {
			old, keptAfter = before.Steps[i], append(keptAfter, s.ID)
		} else {
			c.add("step %s added: %s", s.ID, s.Goal)
		}
		c.step(old, s)
	}
	if !slices.Equal(keptBefore, keptAfter) {
		c.add("steps reordered: %s", strings.Join(after.IDs(), ", "))
	}
	return c
}

type changes []string

func (c *changes) add(format string, args ...any) {
	*c = append(*c, text.Line(fmt.Sprintf(format, args...)))
}

func (c *changes) step(a, b Step) {
	of := "step " + b.ID + ": "
	c.value(of+"goal", a.Goal, b.Goal)
	c.list(of+"scope", a.Scope, b.Scope)
	c.list(of+"forbid", a.Forbid, b.Forbid)
	c.list(of+"check", describeChecks(a.Checks), describeChecks(b.Checks))
	c.list(of+"criterion", a.Done, b.Done)
	c.list(of+"need", a.Needs, b.Needs)
	c.list(of+"integration", a.Integrations, b.Integrations)
	c.value(of+"tests", string(cmp.Or(a.Tests, TestsAllow)), string(cmp.Or(b.Tests, TestsAllow)))
	c.value(of+"prove", strconv.FormatBool(a.Prove), strconv.FormatBool(b.Prove))
	c.value(of+"network", strconv.FormatBool(a.Network), strconv.FormatBool(b.Network))
	c.value(of+"human", strconv.FormatBool(a.Human), strconv.FormatBool(b.Human))
	c.value(of+"prewalk", strconv.FormatBool(a.Prewalk), strconv.FormatBool(b.Prewalk))
	c.value(of+"model", cmp.Or(a.Model, "the default"), cmp.Or(b.Model, "the default"))
	c.value(of+"effort", cmp.Or(a.Effort, "the default"), cmp.Or(b.Effort, "the default"))
}

func (c *changes) value(name, a, b string) {
	if a != b {
		c.add("%s: %s → %s", name, a, b)
	}
}

func (c *changes) list(name string, a, b []string) {
	// distinct leaves the first list in front, so what follows is only in the second.
	a, b = distinct(a), distinct(b)
	added, removed := distinct(slices.Concat(a, b))[len(a):], distinct(slices.Concat(b, a))[len(b):]
	for _, item := range removed {
		c.add("%s removed: %s", name, item)
	}
	for _, item := range added {
		c.add("%s added: %s", name, item)
	}
	if len(added)+len(removed) == 0 && !slices.Equal(a, b) {
		c.add("%s order changed", name)
	}
}

func describeChecks(checks []Check) []string {
	out := make([]string, len(checks))
	for i, c := range checks {
		out[i] = c.Run
		if c.Timeout > 0 {
			out[i] += fmt.Sprintf(" (timeout %ds)", c.Timeout)
		}
		if c.Report != "" {
			out[i] += " (report " + c.Report + ")"
		}
	}
	return out
}
