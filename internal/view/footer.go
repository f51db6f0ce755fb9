package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"belay/internal/run"
	"belay/internal/text"
)

// footerRows is the most agents that a footer shows.
const footerRows = 8

// footer is the lines at the bottom of a terminal that show what is going on now.
type footer struct {
	rows       []*row
	progress   string
	isWorkflow bool // so there are too many agents to print each one's commands
	drawn      int  // lines of footer on the screen
}

type row struct {
	who, stage, doing   string
	command             string // the setup or the check that is running, if it is not an agent's turn
	since, lastActivity time.Time
	isAgent, warned     bool
}

func (f *footer) event(r *run.Run, e run.Event) {
	switch body := e.Body.(type) {
	case *run.TurnStarted:
		f.begin(body.Agent, text.Line(body.Model.Name)).isAgent = true
	case *run.HandedOff:
		f.begin(body.Agent, text.Line(body.Model)).isAgent = true
	case *run.Used:
		f.activity(body.Agent, "")
	case *run.TurnEnded:
		f.end(body.Agent)
	case *run.Checked:
		f.end(body.Step)
	case *run.Combined:
		f.end(body.Step)
	case *run.Passed:
		f.end(run.FinalID)
	case *run.Stopped:
		f.rows = nil
	}
	// A setup that runs in the background has no event for its end, so its row goes when its step comes to rest.
	f.rows = slices.DeleteFunc(f.rows, func(row *row) bool { return !row.isAgent && isAtRest(r, row.who) })
	f.isWorkflow = r.Contract.Workflow != nil
	parts := []string{fmt.Sprintf("%d/%d operations", r.Ops, r.MaxOps())}
	if r.Contract.Unplanned() {
		parts[0] = "planning"
	} else if len(r.Steps) > 0 {
		parts = append([]string{fmt.Sprintf("%d/%d gated", len(r.Gates), len(r.Steps))}, parts...)
	}
	if tokens := r.KnownTokens(); tokens != nil {
		parts = append(parts, text.Tokens(*tokens)+" tokens")
	}
	f.progress = strings.Join(parts, ", ")
}

// isAtRest reports whether id names a step that is gated, is blocked or waits for a person.
func isAtRest(r *run.Run, id string) bool {
	s := r.Step(id)
	return s != nil && slices.Contains([]run.Stage{run.Done, run.Block, run.Wait, run.Ask}, r.Next(s))
}

func (f *footer) begin(who, stage string) *row {
	f.end(who)
	r := &row{who: who, stage: stage, since: time.Now(), lastActivity: time.Now()}
	f.rows = append(f.rows, r)
	return r
}

func (f *footer) end(who string) {
	f.rows = slices.DeleteFunc(f.rows, func(r *row) bool { return r.who == who })
}

func (f *footer) activity(who, doing string) {
	i := slices.IndexFunc(f.rows, func(r *row) bool { return r.who == who })
	if i < 0 {
		f.begin(who, "").doing = doing // a check or setup, which is no agent's turn
		return
	}
	r := f.rows[i]
	if doing != "" {
		r.command = ""
	}
	r.doing, r.lastActivity, r.warned = cmp.Or(doing, r.doing), time.Now(), false
}

// running notes the setup or the check that a row waits for.
func (f *footer) running(who, command string) {
	if i := slices.IndexFunc(f.rows, func(r *row) bool { return r.who == who }); i >= 0 {
		f.rows[i].command = command
	}
}

// newlySilent names each agent once when it has been silent for too long. A check or setup has a time limit of its own.
func (f *footer) newlySilent(now time.Time) (silent []string) {
	for _, r := range f.rows {
		if r.isAgent && !r.warned && now.Sub(r.lastActivity) >= warnAfterSilence {
			r.warned, silent = true, append(silent, r.who)
		}
	}
	return silent
}

func (f *footer) summary() string {
	names := make([]string, len(f.rows))
	for i, r := range f.rows {
		names[i] = r.who
		if r.command != "" {
			names[i] += " (" + text.Clip(r.command, 60) + ")"
		}
	}
	return strings.TrimPrefix(text.List(names, 4)+"; "+f.progress, "; ")
}

func (f *footer) erase() string {
	lines := f.drawn
	f.drawn = 0
	if lines == 0 {
		return ""
	}
	return fmt.Sprintf("\r\x1b[%dA\x1b[J", lines)
}

func (f *footer) render(elapsed time.Duration, width int, style Style) string {
	spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	mark := string(spinner[int(elapsed/redrawEvery)%len(spinner)])
	var lines []string
	for _, r := range f.rows[:min(footerRows, len(f.rows))] {
		about := strings.TrimSpace(r.stage + " " + clock(time.Since(r.since)))
		lines = append(lines, fmt.Sprintf("  %s %s %s %s", mark, style.Bold(r.who), style.Dim(about), r.doing))
	}
	total := strings.TrimSpace(clock(elapsed)) + ", " + f.progress
	if more := len(f.rows) - footerRows; more > 0 {
		total += fmt.Sprintf(", %d more at work", more)
	}
	lines = append(lines, style.Dim("  "+total+"; Ctrl-C stops, resumably"))
	var out strings.Builder
	for _, line := range lines {
		out.WriteString(ansi.Truncate(line, width-1, "…") + "\n")
	}
	f.drawn = len(lines)
	return out.String()
}

func clock(d time.Duration) string {
	s := int(d.Seconds())
	if s >= 3600 {
		return fmt.Sprintf("%d:%02d:%02d", s/3600, s/60%60, s%60)
	}
	return fmt.Sprintf("%d:%02d", s/60, s%60)
}
