package view

import (
	"belay/internal/doctor"
	"belay/internal/text"
)

// Performance says where a run's time went. t is nil if there is no run.
func Performance(t *doctor.Performance, style Style) string {
	if t == nil {
		return "\nThere is no run here whose time could be shown.\n"
	}
	p := &page{Style: style}
	row := func(millis int64, what string) { p.timeRow(millis, timeLabel(what)) }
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

// CriticalPath lists the turns and checks that decided how long a run took. t may be nil.
func CriticalPath(t *doctor.Performance, style Style) string {
	const (
		most     = 40
		shortGap = 100 // milliseconds
	)
	if t == nil || len(t.Path) == 0 {
		return ""
	}
	p := &page{Style: style}
	p.linef("%s %s", style.Bold("Critical path"), style.Dim("(each waited for the one above)"))
	for i, link := range t.Path {
		if i == most {
			var rest int64
			for _, link := range t.Path[i:] {
				rest += link.Before + link.Millis
			}
			p.timeRow(rest, text.Count(len(t.Path)-i, "further link")+", which --json lists")
			break
		}
		if link.Before >= shortGap {
			p.timeRow(link.Before, style.Dim("setup, git or waiting"))
		}
		p.timeRow(link.Millis, timeLabel(link.What))
	}
	return p.String()
}

func (p *page) timeRow(millis int64, label string) { p.linef("  %8s  %s", text.Millis(millis), label) }

// timeLabel fits a command or an agent's name into a timeRow.
func timeLabel(what string) string { return text.Clip(text.Line(what), 66) }
