package view

import (
	"fmt"
	"strings"
	"time"

	"belay/internal/audit"
	"belay/internal/cleanup"
	"belay/internal/doctor"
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

// Cleaning previews what belay clean would remove, and what it leaves.
func Cleaning(c *cleanup.Plan, style Style) string {
	p := &page{Style: style}
	if len(c.Remove) == 0 {
		p.linef("There is nothing to remove.")
	} else {
		p.cleanupItems(strings.TrimSuffix("To remove, "+text.Size(c.Bytes), ", 0 B"), c.Remove)
	}
	if len(c.Keep) > 0 {
		p.cleanupItems("To keep", c.Keep)
	}
	return p.String()
}

func (p *page) cleanupItems(title string, items []cleanup.Item) {
	p.linef("%s", p.Bold(title))
	for _, l := range items {
		size, note := "", ""
		if l.Bytes > 0 {
			size = text.Size(l.Bytes)
		}
		if l.Note != "" {
			note = p.Dim(" (" + text.Line(l.Note) + ")")
		}
		p.linef("  %-9s %10s  %s%s", l.Kind, size, text.Line(l.Name), note)
	}
}

// Checkup lists what belay doctor looked at, each fault with its fix.
func Checkup(c doctor.Report, style Style) string {
	const indent = 21
	p := &page{Style: style}
	tones := map[string]Tone{"ok": Good, "warning": Warn, "failed": Bad, "skipped": Minor}
	for _, v := range c.Checks {
		lead := fmt.Sprintf("%s %-*s", style.Tint(tones[v.Status], fmt.Sprintf("%-8s", v.Status)), indent-9, v.Name)
		for _, line := range p.wrap(text.Block(v.Detail), width-indent) {
			p.linef("%s%s", lead, line)
			lead = fmt.Sprintf("%*s", indent, "")
		}
		for _, fix := range v.Fix {
			p.linef("%*s%s %s", indent, "", style.Dim("Fix:"), text.Line(fix))
		}
	}
	return p.String()
}

// Processes lists the drivers of runs, and what is left over.
func Processes(processes []doctor.Process, style Style) string {
	p := &page{Style: style}
	p.linef("\n%s", style.Bold("Processes"))
	for _, process := range processes {
		what := "drives run " + process.Run
		if process.Leftover {
			what = "left over in " + process.Dir
		}
		p.linef("  %7d  %-15s  %s", process.PID, text.Line(process.Program), text.Line(what))
	}
	if len(processes) == 0 {
		p.linef("  none")
	}
	return p.String()
}

// Performance says where a run's time went. It is nil if there is no run to account for.
func Performance(t *doctor.Performance, style Style) string {
	if t == nil {
		return "\nThere is no run here whose time could be shown.\n"
	}
	p := &page{Style: style}
	row := func(millis int64, what string) {
		p.linef("  %8s  %s", text.Duration(time.Duration(millis)*time.Millisecond), text.Clip(text.Line(what), 66))
	}
	p.linef("\n%s", style.Bold("Time of run "+t.Run))
	row(t.Active, "active")
	row(max(0, t.Elapsed-t.Active), "paused, or waiting for a person")
	p.linef("%s %s", style.Bold("Active time"), style.Dim("(parallel work overlaps)"))
	for _, part := range t.Parts {
		if part.What == "checks" {
			row(part.Millis, text.Count(part.Count, "check"))
		} else {
			row(part.Millis, text.Count(part.Count, part.What+" turn"))
		}
	}
	row(t.Other, "all else: worktrees, setup, starting agents, git")
	if len(t.Slowest) > 0 {
		p.linef("%s", style.Bold("Slowest"))
	}
	for _, slow := range t.Slowest {
		row(slow.Millis, slow.What)
	}
	return p.String()
}
