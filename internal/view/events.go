package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"belay/internal/run"
	"belay/internal/text"
)

// Description is an event in words. Its Text is safe for a terminal, and is "" for bookkeeping.
type Description struct {
	Who  string // a step or an agent, or "" for the run
	Text string // one line, or several
	Tone Tone
}

// Describe puts an event into words. It needs nothing but the event.
func Describe(e run.Event) Description {
	d := describe(e.Body)
	d.Text = text.Block(d.Text)
	return d
}

func brief(s string) string { return text.Clip(text.Line(s), 200) }

func describe(body run.Body) Description {
	switch b := body.(type) {
	case *run.Created:
		return Description{"", "proposed: " + brief(b.Contract.Plan.Goal), Minor}
	case *run.Revised:
		return Description{"", strings.Join(append([]string{"revised: " + b.Why}, b.Changes[:min(len(b.Changes), 10)]...), "\n"), Plain}
	case *run.Approved:
		return Description{"", "plan approved by " + b.By + " (digest " + text.Short(b.Digest) + ")", Plain}
	case *run.Started:
		return Description{"", fmt.Sprintf("process %d drives the run", b.PID), Minor}
	case *run.Stopped:
		if b.Reason != "" {
			return Description{"", "stopped: " + b.Reason, Minor}
		}
	case *run.Requested:
		if b.Now {
			return Description{b.Agent, "asked to stop", Warn}
		}
		return Description{"", "asked to pause at the next safe point", Warn}
	case *run.Cancelled:
		return Description{"", "cancelled by " + b.By, Bad}
	case *run.Noted:
		if b.Warning {
			return Description{"", "warning: " + b.Text, Warn}
		}
		return Description{"", b.Text, Plain}
	case *run.Repaired:
		return Description{"", "repaired by " + b.By + ": " + strings.Join(b.Actions, "; "), Warn}
	case *run.Finalized:
		if b.Receipt == "" {
			return Description{"", "finished", Minor}
		}
		return Description{"", "finalized by " + b.By + "; the receipt is signed", Good}
	case *run.Merged:
		said := "merged into " + b.Branch + " at " + b.To.Short()
		if len(b.Results) > 0 {
			said += "; it had moved, and " + text.Count(len(b.Results), "check") + " passed again"
		}
		return Description{"", said, Good}
	case *run.Phase:
		return Description{"", "phase " + brief(b.Title), Plain}
	case *run.Returned:
		return describeReturn(b)
	}
	return describeWork(body)
}

func describeReturn(b *run.Returned) Description {
	switch {
	case b.Error != "":
		return Description{"", "the script failed: " + brief(b.Error), Bad}
	case b.Waived != "":
		return Description{"", "went on without " + text.List(b.Failed, 5) + ", by " + b.Waived, Warn}
	}
	return Description{"", "returned its result", Minor}
}

func describeWork(body run.Body) Description {
	switch b := body.(type) {
	case *run.TurnStarted:
		verb := map[run.Role]string{run.Planner: "planning", run.Worker: "working", run.Reviewer: "reviewing", run.Reader: "started"}[b.Role]
		if b.Role == run.Reader {
			return Description{b.Agent, verb + " on " + Model(b.Model), Minor}
		}
		return Description{cmp.Or(b.Step, b.Agent), verb + " on " + Model(b.Model), Plain}
	case *run.HandedOff:
		return Description{b.Agent, "first edit made; handed off to " + brief(b.Model), Plain}
	case *run.TurnEnded:
		return describeEnd(b)
	case *run.StepAdded:
		return Description{b.Step.ID, "added: " + brief(b.Step.Goal), Plain}
	case *run.Assigned:
		return Description{b.Step, "waits for your edits in " + b.Dir, Warn}
	case *run.Submitted:
		return Description{b.Step, "submitted by " + b.By, Plain}
	case *run.Worked:
		if b.Question != nil {
			return Description{b.Step, "asks: " + b.Question.String(), Warn}
		}
		return describeSnapshot(b)
	case *run.Failed:
		return Description{b.Step, "blocked: " + b.Why, Minor} // the end of its turn has said why
	case *run.Checked:
		return describeChecks(b)
	case *run.Reviewed:
		return describeVerdict(b)
	case *run.Answered:
		if b.Approve {
			return Description{b.Step, "approved by " + run.Who(b.By) + noteSuffix(b.Note), Good}
		}
		return Description{b.Step, "rejected by " + run.Who(b.By) + noteSuffix(b.Note), Warn}
	case *run.Combined:
		if why := b.FailureReason(); why != "" {
			return Description{b.Step, "did not land: " + why, Bad}
		}
		return Description{b.Step, "merged onto " + b.Onto.Short() + "; " + text.Count(len(b.Results), "check") + " passed again", Plain}
	case *run.Gated:
		return Description{b.Gate.Step, "gated as " + b.Gate.Commit.Short(), Good}
	case *run.Passed:
		return Description{run.FinalID, "gate passed", Good}
	case *run.Retried:
		return Description{"", "retry of " + text.List(slices.Concat(b.Steps, b.Agents), 8) + " by " + b.By + noteSuffix(b.Note), Warn}
	case *run.RolledBack:
		return Description{"", "rolled back " + text.List(b.Steps, 8) + " by " + b.By + "; kept at " + b.Kept, Warn}
	case run.Describer:
		who, words := b.Describe()
		return Description{who, words, Plain}
	}
	return Description{}
}

func noteSuffix(note string) string {
	if note == "" {
		return ""
	}
	return ": " + brief(note)
}

func describeEnd(b *run.TurnEnded) Description {
	switch {
	case b.Outcome == run.Answer && b.Result != nil:
		return Description{b.Agent, "done", Plain}
	case b.Outcome == run.Answer:
		return Description{}
	case b.Outcome == run.Fault:
		return Description{b.Agent, "could not run: " + brief(b.Error), Warn}
	case b.Outcome == run.Interrupted:
		return Description{b.Agent, "interrupted", Warn}
	}
	return Description{b.Agent, "failed: " + brief(b.Error), Bad}
}

func describeVerdict(b *run.Reviewed) Description {
	v := b.Verdict
	d := Description{b.Step, "review " + v.Word() + ": " + brief(v.Summary), Plain}
	for _, f := range v.Findings[:min(5, len(v.Findings))] {
		d.Text += "\n" + f.Severity + ": " + brief(f.String())
	}
	if v.Decision == run.Revise {
		d.Tone = Bad
	} else if len(b.Holds) > 0 {
		d.Text, d.Tone = d.Text+"\nwaits for a person: "+text.List(b.Holds, 5), Warn
	}
	return d
}

// Row lays the description out after a time stamp, with later lines under the first.
func (d Description) Row(stamp string, whoWidth int, style Style) string {
	var out strings.Builder
	lead := fmt.Sprintf("%s %-*s ", style.Dim(stamp), whoWidth, d.Who)
	indent := len(stamp) + max(whoWidth, len(d.Who)) + 2
	for _, line := range style.wrap(d.Text, max(40, width-indent)) {
		out.WriteString(lead + style.Tint(d.Tone, line) + "\n")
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
