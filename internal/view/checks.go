package view

import (
	"time"

	"belay/internal/run"
	"belay/internal/text"
)

func describeChecks(b *run.Checked) News {
	if failure := b.Results.Failure(); failure != nil && failure.InSetup {
		return News{b.Step, failure.Fault(), Bad}
	} else if failure != nil {
		return News{b.Step, "check " + failure.Fault(), Bad}
	}
	var commands []string
	var took time.Duration
	for _, c := range b.Results {
		if !c.Reused {
			commands, took = append(commands, text.Clip(c.Command, 60)), took+time.Duration(c.Millis)*time.Millisecond
		}
	}
	n := News{b.Step, "passed " + text.List(commands, 3) + " in " + text.Duration(took), Plain}
	if len(commands) == 0 {
		n.Text, n.Tone = "its checks had passed on this tree already", Minor
	}
	if b.Proof != nil && b.Proof.Holds() {
		n.Text += "\nproved: its tests fail without the rest of the change"
	} else if b.Proof != nil {
		n.Text, n.Tone = n.Text+"\nnot proved: the checks pass without the change too", Bad
	}
	return n
}
