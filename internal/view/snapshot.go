package view

import (
	"fmt"

	"belay/internal/run"
	"belay/internal/text"
)

func describeSnapshot(b *run.Worked) Description {
	s := b.Snapshot
	if b.Step == run.FinalID {
		return Description{}
	}
	added, removed := 0, 0
	for _, f := range s.Files {
		added, removed = added+f.Added, removed+f.Removed
	}
	d := Description{b.Step, fmt.Sprintf("changed %s (+%d -%d)", text.List(s.Paths(), 4), added, removed), Plain}
	if len(s.Files) == 0 {
		d.Text, d.Tone = "changed nothing inside its scope", Warn
	} else if b.Reused {
		d.Text = "kept its work under the new terms: " + d.Text
	}
	for _, aside := range s.SetAside[:min(5, len(s.SetAside))] {
		d.Text, d.Tone = d.Text+"\nset aside "+text.Line(aside.Path)+": "+aside.Why, Warn
	}
	if more := len(s.SetAside) - 5; more > 0 {
		d.Text += fmt.Sprintf("\nset aside %d more", more)
	}
	if s.Restarted {
		d.Text += "\nno edits of the interrupted turn were found, so the worker did its part again"
	}
	if len(s.Formatted) > 0 {
		d.Text += "\nformatted " + text.Line(text.List(s.Formatted, 4))
	}
	for _, note := range s.Skipped {
		d.Text, d.Tone = d.Text+"\nskipped: "+text.Line(note), Warn
	}
	if s.Refusal != nil {
		d.Text, d.Tone = d.Text+"\n"+s.Refusal.Fault(), Warn
	}
	for _, criterion := range s.Criteria {
		d.Text += "\nfor the reviewer: " + text.Clip(text.Line(criterion), 400)
	}
	return d
}
