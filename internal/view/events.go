package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"belay/internal/run"
	"belay/internal/text"
)

// News is an event in words. Its Text is safe for a terminal, and is "" for bookkeeping.
type News struct {
	Who  string // a step or an agent, or "" for the run
	Text string // one line, or several
	Tone Tone
}

// Describe puts an event into words. It needs nothing but the event.
func Describe(e run.Event) News {
	n := describe(e.Body)
	n.Text = text.Block(n.Text)
	return n
}

func brief(s string) string { return text.Clip(text.Line(s), 200) }

func describe(body run.Body) News {
	switch b := body.(type) {
	case *run.Created:
		return News{"", "proposed: " + brief(b.Contract.Plan.Goal), Minor}
	case *run.Revised:
		return News{"", strings.Join(append([]string{"revised: " + b.Why}, b.Changes[:min(len(b.Changes), 10)]...), "\n"), Plain}
	case *run.Approved:
		return News{"", "plan approved by " + b.By + " (digest " + text.Short(b.Digest) + ")", Plain}
	case *run.Started:
		return News{"", fmt.Sprintf("process %d drives the run", b.PID), Minor}
	case *run.Stopped:
		if b.Reason != "" {
			return News{"", "stopped: " + b.Reason, Minor}
		}
	case *run.Requested:
		if b.Now {
			return News{b.Agent, "asked to stop", Warn}
		}
		return News{"", "asked to pause at the next safe point", Warn}
	case *run.Cancelled:
		return News{"", "cancelled by " + b.By, Bad}
	case *run.Noted:
		if b.Warning {
			return News{"", "warning: " + b.Text, Warn}
		}
		return News{"", b.Text, Plain}
	case *run.Repaired:
		return News{"", "repaired by " + b.By + ": " + strings.Join(b.Actions, "; "), Warn}
	case *run.Finalized:
		if b.Receipt == "" {
			return News{"", "finished", Minor}
		}
		return News{"", "finalized by " + b.By + "; the receipt is signed", Good}
	case *run.Merged:
		said := "merged into " + b.Branch + " at " + b.To.Short()
		if len(b.Results) > 0 {
			said += "; it had moved, and " + text.Count(len(b.Results), "check") + " passed again"
		}
		return News{"", said, Good}
	case *run.Phase:
		return News{"", "phase " + brief(b.Title), Plain}
	case *run.Returned:
		return describeReturn(b)
	}
	return describeWork(body)
}

func describeReturn(b *run.Returned) News {
	switch {
	case b.Error != "":
		return News{"", "the script failed: " + brief(b.Error), Bad}
	case b.Waived != "":
		return News{"", "went on without " + text.List(b.Failed, 5) + ", by " + b.Waived, Warn}
	}
	return News{"", "returned its result", Minor}
}

func describeWork(body run.Body) News {
	switch b := body.(type) {
	case *run.TurnStarted:
		verb := map[run.Role]string{run.Planner: "planning", run.Worker: "working", run.Reviewer: "reviewing", run.Reader: "started"}[b.Role]
		if b.Role == run.Reader {
			return News{b.Agent, verb + " on " + Model(b.Model), Minor}
		}
		return News{cmp.Or(b.Step, b.Agent), verb + " on " + Model(b.Model), Plain}
	case *run.HandedOff:
		return News{b.Agent, "first edit made; handed off to " + brief(b.Model), Plain}
	case *run.TurnEnded:
		return describeEnd(b)
	case *run.StepAdded:
		return News{b.Step.ID, "added: " + brief(b.Step.Goal), Plain}
	case *run.Assigned:
		return News{b.Step, "waits for your edits in " + b.Dir, Warn}
	case *run.Submitted:
		return News{b.Step, "submitted by " + b.By, Plain}
	case *run.Worked:
		if b.Question != nil {
			return News{b.Step, "asks: " + b.Question.String(), Warn}
		}
		return describeSnapshot(b)
	case *run.Failed:
		return News{b.Step, "blocked: " + b.Why, Minor} // the end of its turn has said why
	case *run.Checked:
		return describeChecks(b)
	case *run.Reviewed:
		return describeVerdict(b)
	case *run.Answered:
		if b.Approve {
			return News{b.Step, "approved by " + run.Who(b.By) + noteSuffix(b.Note), Good}
		}
		return News{b.Step, "rejected by " + run.Who(b.By) + noteSuffix(b.Note), Warn}
	case *run.Combined:
		if why := b.FailureReason(); why != "" {
			return News{b.Step, "did not land: " + why, Bad}
		}
		return News{b.Step, "merged onto " + b.Onto.Short() + "; " + text.Count(len(b.Results), "check") + " passed again", Plain}
	case *run.Gated:
		return News{b.Gate.Step, "gated as " + b.Gate.Commit.Short(), Good}
	case *run.Passed:
		return News{run.FinalID, "gate passed", Good}
	case *run.Retried:
		return News{"", "retry of " + text.List(slices.Concat(b.Steps, b.Agents), 8) + " by " + b.By + noteSuffix(b.Note), Warn}
	case *run.RolledBack:
		return News{"", "rolled back " + text.List(b.Steps, 8) + " by " + b.By + "; kept at " + b.Kept, Warn}
	case run.Worded:
		who, words := b.Words()
		return News{who, words, Plain}
	}
	return News{}
}

func noteSuffix(note string) string {
	if note == "" {
		return ""
	}
	return ": " + brief(note)
}

func describeEnd(b *run.TurnEnded) News {
	switch {
	case b.Outcome == run.Answer && b.Result != nil:
		return News{b.Agent, "done", Plain}
	case b.Outcome == run.Answer:
		return News{}
	case b.Outcome == run.Fault:
		return News{b.Agent, "could not run: " + brief(b.Error), Warn}
	case b.Outcome == run.Interrupted:
		return News{b.Agent, "interrupted", Warn}
	}
	return News{b.Agent, "failed: " + brief(b.Error), Bad}
}

func describeVerdict(b *run.Reviewed) News {
	v := b.Verdict
	n := News{b.Step, "review " + v.Word() + ": " + brief(v.Summary), Plain}
	for _, f := range v.Findings[:min(5, len(v.Findings))] {
		n.Text += "\n" + f.Severity + ": " + brief(finding(f))
	}
	if v.Decision == run.Revise {
		n.Tone = Bad
	} else if len(b.Holds) > 0 {
		n.Text, n.Tone = n.Text+"\nwaits for a person: "+text.List(b.Holds, 5), Warn
	}
	return n
}

// Row lays news out after a time stamp, with later lines under the first.
func (n News) Row(stamp string, whoWidth int, style Style) string {
	var out strings.Builder
	lead := fmt.Sprintf("%s %-*s ", style.Dim(stamp), whoWidth, n.Who)
	indent := len(stamp) + max(whoWidth, len(n.Who)) + 2
	for _, line := range style.wrap(n.Text, max(40, width-indent)) {
		out.WriteString(lead + style.Tint(n.Tone, line) + "\n")
		lead = strings.Repeat(" ", indent)
	}
	return out.String()
}

// whoWidth is a column that fits a run's steps.
func whoWidth(r *run.Run) int {
	w := len("planner")
	for _, s := range r.Steps {
		w = max(w, len(s.ID))
	}
	if r.Contract.Workflow != nil {
		w = max(w, 14)
	}
	return min(w, 20)
}

// History is a run as a timeline of attempts, verdicts, interventions and gates.
func History(r *run.Run, style Style) string {
	var out strings.Builder
	var day string
	column := whoWidth(r)
	for _, e := range r.Events {
		n := Describe(e)
		if n.Text == "" {
			continue
		}
		at := e.Time.Local()
		if at.Format(time.DateOnly) != day {
			day = at.Format(time.DateOnly)
			out.WriteString(style.Bold("Run "+r.ID+", "+day) + "\n")
		}
		out.WriteString(n.Row(at.Format(time.TimeOnly), column, style))
	}
	return out.String()
}
