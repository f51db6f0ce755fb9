package view

import (
	"fmt"
	"slices"
	"strings"

	"belay/internal/inspect"
	"belay/internal/run"
	"belay/internal/testreport"
	"belay/internal/text"
)

// mostRows bounds a status's lists. --json has them whole.
const mostRows = 30

// Status says where a run stands, and what to type next.
func Status(v *inspect.View, style Style) string {
	s, advice, p := v.Status(), v.Advice(), &page{Style: style}
	p.linef("%s %s", style.Bold("Run "+s.ID), style.Tint(ToneOf(string(s.State)), "is "+string(s.State)))
	p.field(0, "Goal", text.Clip(s.Goal, 400))
	p.field(0, "Why", s.Reason)
	p.branch(s.Summary, advice.Merged)
	p.stepRows(s.State, s.Steps)
	if s.Workflow != "" {
		p.field(0, "Phase", s.Phase)
		p.field(0, "Agents", agentCounts(s.Agents))
	}
	if s.State != run.StateCancelled {
		p.heldStepAdvice(advice)
	}
	p.usage(s.Status)
	p.commands("Next", s.Next)
	return p.String()
}

// Conclusion closes a command that drove a run. The cause of a stop is the command's error.
func Conclusion(v *inspect.View, style Style, failed bool) string {
	s, advice, p := v.Status(), v.Advice(), &page{Style: style}
	p.linef("\n%s %s", style.Bold("Run "+s.ID), style.Tint(ToneOf(string(s.State)), "is "+string(s.State)))
	p.branch(s.Summary, advice.Merged)
	p.field(0, "Changed", firstLines(advice.ChangeSummary.Changed)...)
	p.field(0, "In doubt", firstLines(advice.ChangeSummary.Doubts)...)
	for _, aside := range advice.SetAside {
		p.field(0, "Set aside", text.List(aside.Paths, 10))
		p.commands("", []string{aside.Command})
	}
	for _, task := range advice.Tasks {
		p.field(0, "Your task", task)
	}
	p.heldStepAdvice(advice)
	p.usage(s.Status)
	if !failed {
		p.field(0, "Why", s.Reason)
		p.commands("Next", slices.Concat(advice.Handover, s.Next))
	}
	return p.String()
}

// firstLines keeps a closing summary to a screen. The receipt has it whole.
func firstLines(lines []string) (first []string) {
	const most, longest = 8, 300
	for _, line := range lines[:min(len(lines), most)] {
		first = append(first, text.Clip(line, longest))
	}
	if len(lines) > most {
		first = append(first, fmt.Sprintf("and %d more, in belay receipt", len(lines)-most))
	}
	return first
}

// heldStepAdvice adds what a person needs to act on the first step that is blocked or waits for them.
func (p *page) heldStepAdvice(advice inspect.Advice) {
	if advice.Refuse != "" {
		p.commands("To refuse", []string{advice.Refuse})
	}
	if advice.Failure != nil {
		p.field(0, "Tests", withoutNamedFailures(*advice.Failure).Detail())
		p.field(0, "Output", outputTail(advice.Failure.Tail)...)
	}
	if advice.EditPlan != "" {
		p.field(0, "Note", "If this step is not meant to fix that check, change the check with: "+advice.EditPlan)
	}
}

// outputTail is the first failure that a test runner explains, or else the end of a command's output.
// It leaves out blank lines and the frames of a JavaScript, Java or .NET stack, which would bury the error.
func outputTail(output string) (lines []string) {
	const mostLines = 8
	failure, found := testreport.FromFirstFailure(output)
	if found {
		output = failure
	}
	for line := range strings.Lines(output) {
		bare := strings.TrimSpace(line)
		if frame := strings.HasPrefix(bare, "at ") && line[0] != 'a'; bare != "" && !frame {
			lines = append(lines, text.Clip(strings.TrimRight(line, "\r\n"), 200))
		}
	}
	if found {
		return lines[:min(len(lines), mostLines)]
	}
	return lines[max(0, len(lines)-mostLines):]
}

func (p *page) branch(s run.Summary, merged *run.Merged) {
	if s.Gated > 0 {
		p.commands("Branch", []string{s.Branch + " (" + text.Count(s.Gated, "gate") + ")"})
	}
	if merged != nil {
		p.field(0, "Merged", "into "+merged.Branch+", now at "+merged.To.Short())
	}
}

func (p *page) stepRows(state run.State, steps []run.StepStatus) {
	idWidth, hidden := 0, map[string]int{}
	for _, s := range steps {
		idWidth = max(idWidth, min(len(s.ID), 24))
	}
	for _, s := range steps {
		if len(steps) > mostRows && (s.State == "gated" || s.State == "pending") {
			hidden[s.State]++
			continue
		}
		s.State = StepState(state, s.State)
		detail := s.Commit.Short()
		if s.Attempts > 1 {
			detail = strings.TrimSpace(detail + "  " + text.Count(s.Attempts, "attempt"))
		}
		row := fmt.Sprintf("  %-*s  %s  %s", idWidth, s.ID, p.Tint(ToneOf(s.State), fmt.Sprintf("%-9s", s.State)), detail)
		p.linef("%s", strings.TrimRight(row, " "))
		p.field(4, "Set aside", text.List(s.SetAside, 10))
		p.field(4, "Worktree", s.Worktree)
	}
	if len(hidden) > 0 {
		p.linef("  and %d gated, %d pending", hidden["gated"], hidden["pending"])
	}
}

// StepState is a step's state as a person is shown it. Nothing is under way in a run that has stopped.
func StepState(of run.State, state string) string {
	if of != run.StateRunning && slices.Contains([]string{"working", "checking", "reviewing"}, state) {
		return "stopped"
	}
	return state
}

// agentCounts sums agents up by state.
func agentCounts(agents []run.AgentStatus) string {
	counts := map[run.AgentState]int{}
	for _, a := range agents {
		counts[a.State]++
	}
	var parts []string
	for _, state := range []run.AgentState{run.AgentDone, run.AgentRunning, run.AgentPending, run.AgentStopped, run.AgentFailed} {
		if counts[state] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[state], state))
		}
	}
	return strings.Join(parts, ", ")
}

func (p *page) usage(s run.Status) {
	if len(s.Agents) == 0 {
		return
	}
	b := s.Budget
	p.field(0, "Spent", fmt.Sprintf("%d of %s, %s of active time", b.Ops, text.Count(b.MaxOps, "operation"), text.Millis(b.Millis)))
	lines := make([]string, len(s.Usage))
	for i, u := range s.Usage {
		lines[i] = string(u.Role) + " " + u.Model + ": "
		if u.Input == nil {
			lines[i] += "unknown"
			continue
		}
		lines[i] += fmt.Sprintf("%s in (%s cached), %s out", text.Tokens(*u.Input), text.Tokens(*u.Cached), text.Tokens(*u.Output))
		if u.Unknown > 0 {
			lines[i] += ", and " + text.Count(u.Unknown, "turn") + " unknown"
		}
	}
	p.field(0, "Tokens", lines...)
}
