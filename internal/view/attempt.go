package view

import "belay/internal/run"

// Attempt shows the checks and the verdict of an attempt at a step.
func Attempt(step string, a *run.Attempt, style Style) string {
	p := &page{Style: style}
	p.linef("%s, tree %s", style.Bold("Step "+step), a.Tree.Short())
	if a.Checked != nil {
		for _, c := range a.Checked.Results {
			if c.Passed {
				p.field(0, "Passed", c.Command, c.Detail())
			} else {
				p.field(0, "Failed", c.Fault(), c.Detail(), c.Tail)
			}
		}
	}
	if a.Reviewed != nil {
		v := a.Reviewed.Verdict
		p.field(0, string(v.Decision), v.Summary)
		for _, c := range v.Criteria {
			p.field(0, map[bool]string{true: "Met", false: "Not met"}[c.Met], c.Text+" ("+c.Evidence+")")
		}
		for _, f := range v.Findings {
			p.field(0, f.Severity, f.String())
		}
	}
	return p.String()
}
