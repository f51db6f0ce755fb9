package view

import (
	"belay/internal/inspect"
	"belay/internal/run"
)

// Timeline is History, of the run's redacted events.
func Timeline(v *inspect.View, style Style) string {
	shown := run.New(v.ID())
	for i := range v.EventCount() {
		shown.Apply(v.Event(i))
	}
	return History(shown, style)
}
