package view

import (
	"fmt"

	"belay/internal/audit"
	"belay/internal/text"
)

// Explanation says where a run stands and why or, if it does not verify, what differs and what is safe.
func Explanation(x audit.Explanation, style Style) string {
	p := &page{Style: style}
	if !x.Verifies {
		p.field(0, "Goal", text.Clip(x.Goal, 400))
		for _, d := range x.Differences[:min(len(x.Differences), mostRows)] {
			p.field(0, "Differs", d.What)
			if d.Repair != "" {
				p.field(0, "  Repair", "would "+d.Repair)
			}
		}
		if more := len(x.Differences) - mostRows; more > 0 {
			p.field(0, "", fmt.Sprintf("and %d more, which --json lists", more))
		}
		p.field(0, "Safe", x.Safe...)
		return p.String()
	}
	if x.State != "" {
		p.linef("%s %s, and its evidence verifies", style.Bold("Run "+x.Run), style.Tint(ToneOf(string(x.State)), "is "+string(x.State)))
	}
	p.field(0, "Goal", text.Clip(x.Goal, 400))
	p.field(0, "Why", x.Reason)
	p.stepRows(x.State, x.Steps)
	p.commands("Next", x.Next)
	return p.String()
}

// Repaired says what a repair did, and how the run stands after it.
func Repaired(r audit.Repaired, style Style) string {
	p := &page{Style: style}
	if len(r.Actions) == 0 {
		return "There is nothing to repair.\n" + Explanation(r.After, style)
	}
	p.field(0, "Repairs", r.Actions...)
	if r.Backup != "" {
		p.commands("Backup", []string{r.Backup})
	}
	p.commands("Kept", r.Kept[:min(len(r.Kept), mostRows)])
	p.linef("")
	return p.String() + Explanation(r.After, style)
}
