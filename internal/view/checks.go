package view

import (
	"slices"
	"strings"
	"time"

	"belay/internal/run"
	"belay/internal/text"
)

func describeChecks(b *run.Checked) Description {
	if failure := b.Results.Failure(); failure != nil && failure.InSetup {
		return Description{b.Step, failure.Fault(), Bad}
	} else if failure != nil {
		return Description{b.Step, "check " + failure.Fault() + onRunner(*failure) + testLines(withoutNamedFailures(*failure)), Bad}
	}
	var commands []string
	var tests, where string
	var took time.Duration
	for _, c := range b.Results {
		if !c.Reused {
			commands, took = append(commands, text.Clip(c.Command, 60)), took+c.Duration()
			tests, where = tests+testLines(c), onRunner(c)
		}
	}
	d := Description{b.Step, "passed " + text.List(commands, 3) + " in " + text.Duration(took) + where + tests, Plain}
	if len(commands) == 0 {
		d.Text, d.Tone = "its checks had passed on this tree already", Minor
	}
	if b.Proof != nil && b.Proof.Succeeded() {
		d.Text += "\nproved: " + b.Proof.Verdict()
	} else if b.Proof != nil {
		d.Text, d.Tone = d.Text+"\nnot proved: "+b.Proof.Verdict(), Bad
	}
	return d
}

func onRunner(c run.CheckResult) string {
	if c.Runner == nil {
		return ""
	}
	return ", on " + c.Runner.String()
}

// withoutNamedFailures leaves out the list of failed tests if the check's Fault names all of them.
func withoutNamedFailures(c run.CheckResult) run.CheckResult {
	fault := c.Fault()
	if c.Tests != nil && !slices.ContainsFunc(c.Tests.Failures, func(name string) bool { return !strings.Contains(fault, name) }) {
		c.Tests = new(*c.Tests)
		c.Tests.Failures = nil
	}
	return c
}

// testLines is a check's Detail, with each line cut short and put after a line break.
func testLines(c run.CheckResult) (lines string) {
	for line := range strings.Lines(c.Detail()) {
		lines += "\n" + text.Clip(text.Line(line), 200)
	}
	return lines
}
