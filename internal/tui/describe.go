package tui

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"belay/internal/inspect"
	"belay/internal/run"
	"belay/internal/text"
	"belay/internal/view"
)

// subject is a row that is to be described, and its run.
type subject struct {
	row      row
	view     *inspect.View
	overview inspect.Overview
	plan     func() paragraph
}

func (m *model) subject(w row) subject {
	return subject{row: w, view: m.view, overview: m.overview, plan: func() paragraph { return fromView(view.Plan, m.r) }}
}

// describe gives the text of one tab.
func (s subject) describe(t tab, p page) []paragraph {
	switch w := s.row; {
	case t == diffTab:
		return describeDiff(s.overview, w, p)
	case w.kind == phaseRow:
		return describePhase(w)
	case w.kind == runRow && t == promptTab:
		return []paragraph{s.plan()}
	case w.kind == runRow && t == activityTab:
		return history(s.view)
	case w.kind == runRow:
		return runResult(s.view, s.overview)
	case t == activityTab:
		return describeActivity(s.overview.ID, w, p)
	case w.kind == stepRow && t == promptTab:
		return stepTerms(s.view.Evidence(w.id))
	case w.kind == stepRow:
		return stepResult(*w.step, s.view.Evidence(w.id), s.overview.Branch)
	case t == promptTab:
		return describePrompts(p)
	}
	return agentResult(s.view, s.row, p)
}

func faintText(format string, args ...any) []paragraph {
	return []paragraph{{style: faint, text: fmt.Sprintf(format, args...)}}
}

// field is a labelled paragraph, or nothing if it has no text.
func field(label string, s style, texts ...string) []paragraph {
	if body := strings.Join(texts, "\n"); body != "" {
		return []paragraph{{style: s, lead: fmt.Sprintf("%-10s", label), text: body}}
	}
	return nil
}

func describePrompts(p page) []paragraph {
	var paragraphs []paragraph
	for i, prompt := range p.prompts {
		if i > 0 {
			paragraphs = append(paragraphs, faintText("\n── then ──")...)
		}
		paragraphs = append(paragraphs, paragraph{text: prompt})
	}
	if paragraphs == nil && p.complete {
		return faintText("Its log has no prompt.")
	}
	return paragraphs
}

func describeActivity(id string, w row, p page) []paragraph {
	switch {
	case p.count == 0 && p.complete:
		return faintText("Nothing is logged.")
	case p.count == len(p.entries):
		return p.entries
	}
	flag := "--agent"
	if w.kind == stepRow {
		flag = "--step"
	}
	return append(faintText("Earlier entries: belay logs %s %s %s", id, flag, w.name), p.entries...)
}

func describeDiff(o inspect.Overview, w row, p page) []paragraph {
	switch {
	case !readRequestFor(o, w, diffTab).diff:
		return faintText("No change has been recorded here.")
	case p.diff == "" && p.complete:
		return faintText("Nothing changed.")
	}
	var paragraphs []paragraph
	if len(p.diff) == maxDiff {
		command := "belay diff " + o.ID
		if s := w.step; s != nil {
			command += " --step " + s.ID
		}
		paragraphs = []paragraph{{style: yellow, text: "This is only the first 1 MiB. All of it: " + command}}
	}
	return append(paragraphs, fromView(view.Patch, p.diff))
}

// history is the latest of the run's events, in words.
func history(v *inspect.View) []paragraph {
	var paragraphs []paragraph
	for i := v.EventCount() - 1; i >= 0; i-- {
		if len(paragraphs) == maxEntries {
			paragraphs = append(paragraphs, faintText("Earlier events: belay history %s", v.ID())...)
			break
		}
		e := v.Event(i)
		if described := view.Describe(e); described.Text != "" {
			paragraphs = append(paragraphs, paragraph{style: toneStyle(described.Tone), lead: timeLabel(e.Time), text: strings.TrimPrefix(described.Who+": "+described.Text, ": ")})
		}
	}
	slices.Reverse(paragraphs)
	return paragraphs
}

func timeLabel(t time.Time) string { return t.Local().Format(time.TimeOnly) + " " }

func describePhase(w row) []paragraph {
	var paragraphs []paragraph
	counts := countAgents(w.agents)
	for _, state := range agentStates() {
		if _, colour := stateStyle(string(state)); counts[state] > 0 {
			paragraphs = append(paragraphs, field(string(state), colour, text.Count(counts[state], "agent"))...)
		}
	}
	for _, a := range w.agents {
		if a.State == run.AgentFailed {
			paragraphs = append(paragraphs, paragraph{style: red, text: a.ID + ": " + text.Clip(safeLine(a.Error), 200)})
		}
	}
	return paragraphs
}

func runResult(v *inspect.View, s inspect.Overview) []paragraph {
	_, colour := stateStyle(string(s.State))
	paragraphs := slices.Concat(field("State", colour, string(s.State)), field("Because", plain, s.Reason))
	if !s.Live {
		paragraphs = append(paragraphs, field("Next", plain, s.Next...)...)
	}
	if s.Gated > 0 {
		paragraphs = append(paragraphs, field("Branch", plain, s.Branch+" at "+s.Tip.Short())...)
		summary := v.Advice().ChangeSummary
		paragraphs = slices.Concat(paragraphs, field("Changed", plain, summary.Changed...), field("In doubt", yellow, summary.Doubts...))
	}
	returned := v.Returned()
	if returned == nil {
		return paragraphs
	}
	if report, ok := v.Findings(returned.Result); ok {
		return append(paragraphs, paragraph{}, paragraph{text: string(report.Markdown())})
	}
	paragraphs = slices.Concat(paragraphs, field("Error", red, returned.Error), field("Returned", plain, readable(returned.Result)))
	return paragraphs
}

func agentResult(v *inspect.View, w row, p page) []paragraph {
	a := w.agents[0]
	call := v.Answer(a.Key)
	switch failure := cmp.Or(call.Error, a.Error); {
	case w.state == string(run.AgentPending):
		return faintText("It runs again on the script's next pass, once the calls under way have ended.")
	case w.state == string(run.AgentRunning):
		return faintText("It has not answered yet.")
	case failure != "":
		return []paragraph{{style: red, text: failure}}
	case call.Result != nil:
		return []paragraph{{text: readable(call.Result)}}
	case p.answer == "" && p.complete:
		return faintText("It gave no answer.")
	}
	return []paragraph{{text: readable([]byte(p.answer))}}
}

// readable indents JSON, and unquotes a JSON string. Anything else stays as it is.
func readable(raw []byte) string {
	var s string
	var indented bytes.Buffer
	switch {
	case bytes.HasPrefix(raw, []byte(`"`)) && json.Unmarshal(raw, &s) == nil:
		return s
	case bytes.Count(raw, []byte("["))+bytes.Count(raw, []byte("{")) <= maxContainers && json.Indent(&indented, raw, "", "  ") == nil:
		return indented.String()
	}
	return string(raw)
}

// maxContainers bounds indenting, whose output grows with the square of the nesting.
const maxContainers = 2000
