package view

import (
	"fmt"

	"belay/internal/doctor"
	"belay/internal/text"
)

// DoctorReport lists what belay doctor looked at, each fault with its fix.
func DoctorReport(c doctor.Report, style Style) string {
	const indent = 21
	p := &page{Style: style}
	tones := map[string]Tone{"ok": Good, "warning": Warn, "failed": Bad, "skipped": Minor}
	for _, check := range c.Checks {
		lead := fmt.Sprintf("%s %-*s", style.Tint(tones[check.Status], fmt.Sprintf("%-8s", check.Status)), indent-9, check.Name)
		for _, line := range p.wrap(text.Block(check.Detail), width-indent) {
			p.linef("%s%s", lead, line)
			lead = fmt.Sprintf("%*s", indent, "")
		}
		for _, fix := range check.Fix {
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
