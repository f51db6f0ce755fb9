package tui

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"belay/internal/engine"
	"belay/internal/run"
	"belay/internal/text"
	"belay/internal/view"
)

// describe gives the text of one tab about one row.
func describe(r *run.Run, w row, t tab, p page) []para {
	switch {
	case t == diffTab:
		return describeDiff(r, w, p)
	case w.kind == phaseRow:
		return describePhase(r, w)
	case w.kind == runRow && t == promptTab:
		return []para{viewed(view.Plan, r)}
	case w.kind == runRow && t == activityTab:
		return history(r)
	case w.kind == runRow:
		return runResult(r)
	case t == activityTab:
		return describeActivity(r, w, p)
	case w.kind == stepRow && t == promptTab:
		return stepTerms(r, w.step(r))
	case w.kind == stepRow:
		return stepResult(r, w.step(r))
	case t == promptTab:
		return describePrompts(p)
	}
	return agentResult(r, w, p)
}

func aside(format string, args ...any) []para {
	return []para{{style: faint, text: fmt.Sprintf(format, args...)}}
}

// field is a labelled paragraph, or nothing if it has no text.
func field(label string, s style, texts ...string) []para {
	if body := strings.Join(texts, "\n"); body != "" {
		return []para{{style: s, lead: fmt.Sprintf("%-10s", label), text: body}}
	}
	return nil
}

func describePrompts(p page) []para {
	var paras []para
	for i, prompt := range p.prompts {
		if i > 0 {
			paras = append(paras, aside("\n── then ──")...)
		}
		paras = append(paras, para{text: prompt})
	}
	if paras == nil && p.complete {
		return aside("Its log has no prompt.")
	}
	return paras
}

func describeActivity(r *run.Run, w row, p page) []para {
	switch {
	case p.count == 0 && p.complete:
		return aside("Nothing is logged.")
	case p.count == len(p.entries):
		return p.entries
	}
	flag := "--agent"
	if w.kind == stepRow {
		flag = "--step"
	}
	return append(aside("Earlier entries: belay logs %s %s %s", r.ID, flag, w.id), p.entries...)
}

func describeDiff(r *run.Run, w row, p page) []para {
	switch {
	case !topicOf(r, w, diffTab).diff:
		return aside("No change has been recorded here.")
	case p.diff == "" && p.complete:
		return aside("Nothing changed.")
	}
	var paras []para
	if len(p.diff) == maxDiff {
		command := "belay diff " + r.ID
		if s := w.step(r); s != nil {
			command += " --step " + s.ID
		}
		paras = []para{{style: yellow, text: "This is only the first 1 MiB. All of it: " + command}}
	}
	return append(paras, viewed(view.Patch, p.diff))
}

// history is the latest of the run's events, in words.
func history(r *run.Run) []para {
	var paras []para
	for _, e := range slices.Backward(r.Events) {
		if len(paras) == maxEntries {
			paras = append(paras, aside("Earlier events: belay history %s", r.ID)...)
			break
		}
		if news := view.Describe(e); news.Text != "" {
			paras = append(paras, para{style: tint(news.Tone), lead: stamp(e.Time), text: strings.TrimPrefix(news.Who+": "+news.Text, ": ")})
		}
	}
	slices.Reverse(paras)
	return paras
}

func stamp(t time.Time) string { return t.Local().Format(time.TimeOnly) + " " }

func describePhase(r *run.Run, w row) []para {
	var paras []para
	counts := countAgents(r, w.agents)
	for _, state := range agentStates() {
		if _, colour := look(string(state)); counts[state] > 0 {
			paras = append(paras, field(string(state), colour, text.Count(counts[state], "agent"))...)
		}
	}
	for _, a := range w.agents {
		if a.State == run.AgentFailed {
			paras = append(paras, para{style: red, text: a.ID + ": " + text.Clip(line(a.Error), 200)})
		}
	}
	return paras
}

func runResult(r *run.Run) []para {
	s := r.Summary()
	_, colour := look(string(s.State))
	paras := slices.Concat(field("State", colour, string(s.State)), field("Because", plain, s.Reason))
	if !r.Live {
		paras = append(paras, field("Next", plain, s.Next...)...)
	}
	if len(r.Gates) > 0 {
		paras = append(paras, field("Branch", plain, s.Branch+" at "+text.Short(r.Tip()))...)
	}
	if r.Returned == nil {
		return paras
	}
	if report, ok := engine.Findings(r, r.Returned.Result); ok {
		return append(paras, para{}, para{text: string(report.Markdown())})
	}
	paras = slices.Concat(paras, field("Error", red, r.Returned.Error), field("Returned", plain, readable(r.Returned.Result)))
	return paras
}

func agentResult(r *run.Run, w row, p page) []para {
	a := w.agents[0]
	call := r.Calls[a.Key]
	switch failure := cmp.Or(call.Error, a.Error); {
	case w.state == string(run.AgentPending):
		return aside("It runs again on the script's next pass, once the calls under way have ended.")
	case w.state == string(run.AgentRunning):
		return aside("It has not answered yet.")
	case failure != "":
		return []para{{style: red, text: failure}}
	case call.Result != nil:
		return []para{{text: readable(call.Result)}}
	case p.answer == "" && p.complete:
		return aside("It gave no answer.")
	}
	return []para{{text: readable([]byte(p.answer))}}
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
