package view

import (
	"time"

	"belay/internal/doctor"
	"belay/internal/text"
)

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
	row := func(millis int64, what string) {
		p.linef("  %8s  %s", text.Duration(time.Duration(millis)*time.Millisecond), what)
	}
	p.linef("%s %s", style.Bold("Critical path"), style.Dim("(each waited for the one above)"))
	for i, link := range t.Path {
		if i == most {
			var rest int64
			for _, link := range t.Path[i:] {
				rest += link.Before + link.Millis
			}
			row(rest, text.Count(len(t.Path)-i, "further link")+", which --json lists")
			break
		}
		if link.Before >= shortGap {
			row(link.Before, style.Dim("setup, git or waiting"))
		}
		row(link.Millis, text.Clip(text.Line(link.What), 66))
	}
	return p.String()
}
