package view

import (
	"strings"
	"time"

	"belay/internal/inspect"
	"belay/internal/run"
)

// Timeline lists a run's attempts, verdicts, interventions and gates, redacted.
func Timeline(v *inspect.View, style Style) string {
	shown := run.New(v.ID())
	for i := range v.EventCount() {
		shown.Apply(v.Event(i))
	}
	return eventRows(shown, style)
}

// eventRows gives a row for each event that has a description, under a heading for each day.
func eventRows(r *run.Run, style Style) string {
	var out strings.Builder
	var day string
	column := whoWidth(r)
	for _, e := range r.Events {
		d := Describe(e)
		if d.Text == "" {
			continue
		}
		at := e.Time.Local()
		if at.Format(time.DateOnly) != day {
			day = at.Format(time.DateOnly)
			out.WriteString(style.Bold("Run "+r.ID+", "+day) + "\n")
		}
		out.WriteString(d.Row(at.Format(time.TimeOnly), column, style))
	}
	return out.String()
}
