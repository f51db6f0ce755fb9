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

func (b *footer) event(r *run.Run, e run.Event) {
	switch body := e.Body.(type) {
	case *run.TurnStarted:
		b.begin(body.Agent, text.Line(body.Model.Name)).isAgent = true
	case *run.HandedOff:
		b.begin(body.Agent, text.Line(body.Model)).isAgent = true
	case *run.Used:
		b.activity(body.Agent, "")
	case *run.TurnEnded:
		b.end(body.Agent)
	case *run.Checked:
		b.end(body.Step)
	case *run.Combined:
		b.end(body.Step)
	case *run.Passed:
		b.end(run.FinalID)
	case *run.Stopped:
		b.rows = nil
	}
	// A setup that runs in the background has no event for its end, so its row goes when its step comes to rest.
	b.rows = slices.DeleteFunc(b.rows, func(row *row) bool { return !row.isAgent && isAtRest(r, row.who) })
	b.isWorkflow = r.Contract.Workflow != nil
	parts := []string{fmt.Sprintf("%d/%d operations", r.Ops, r.MaxOps())}
	if r.Contract.Unplanned() {
		parts[0] = "planning"
	} else if len(r.Steps) > 0 {
		parts = append([]string{fmt.Sprintf("%d/%d gated", len(r.Gates), len(r.Steps))}, parts...)
	}
	if tokens := r.KnownTokens(); tokens != nil {
		parts = append(parts, text.Tokens(*tokens)+" tokens")
	}
	b.progress = strings.Join(parts, ", ")
}

// isAtRest reports whether id names a step that is gated, is blocked or waits for a person.
func isAtRest(r *run.Run, id string) bool {
	s := r.Step(id)
	return s != nil && slices.Contains([]run.Stage{run.Done, run.Block, run.Wait, run.Ask}, r.Next(s))
}

func (b *footer) begin(who, stage string) *row {
	b.end(who)
	r := &row{who: who, stage: stage, since: time.Now(), lastActivity: time.Now()}
	b.rows = append(b.rows, r)
	return r
}

func (b *footer) end(who string) {
	b.rows = slices.DeleteFunc(b.rows, func(r *row) bool { return r.who == who })
}

func (b *footer) activity(who, doing string) {
	i := slices.IndexFunc(b.rows, func(r *row) bool { return r.who == who })
	if i < 0 {
		b.begin(who, "").doing = doing // a check or setup, which is no agent's turn
		return
	}
	r := b.rows[i]
	if doing != "" {
		r.command = ""
	}
	r.doing, r.lastActivity, r.warned = cmp.Or(doing, r.doing), time.Now(), false
}

// running notes the setup or the check that a row waits for.
func (b *footer) running(who, command string) {
	if i := slices.IndexFunc(b.rows, func(r *row) bool { return r.who == who }); i >= 0 {
		b.rows[i].command = command
	}
}

// newlySilent names each agent once when it has been silent for too long. A check or setup has a time limit of its own.
func (b *footer) newlySilent(now time.Time) (silent []string) {
	for _, r := range b.rows {
		if r.isAgent && !r.warned && now.Sub(r.lastActivity) >= warnAfterSilence {
			r.warned, silent = true, append(silent, r.who)
		}
	}
	return silent
}

func (b *footer) summary() string {
	names := make([]string, len(b.rows))
	for i, r := range b.rows {
		names[i] = r.who
		if r.command != "" {
			names[i] += " (" + text.Clip(r.command, 60) + ")"
		}
	}
	return strings.TrimPrefix(text.List(names, 4)+"; "+b.progress, "; ")
}

func (b *footer) erase() string {
	lines := b.drawn
	b.drawn = 0
	if lines == 0 {
		return ""
	}
	return fmt.Sprintf("\r\x1b[%dA\x1b[J", lines)
}

func (b *footer) render(elapsed time.Duration, width int, style Style) string {
	spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	mark := string(spinner[int(elapsed/redrawEvery)%len(spinner)])
	var lines []string
	for _, r := range b.rows[:min(footerRows, len(b.rows))] {
		about := strings.TrimSpace(r.stage + " " + clock(time.Since(r.since)))
		lines = append(lines, fmt.Sprintf("  %s %s %s %s", mark, style.Bold(r.who), style.Dim(about), r.doing))
	}
	total := strings.TrimSpace(clock(elapsed)) + ", " + b.progress
	if more := len(b.rows) - footerRows; more > 0 {
		total += fmt.Sprintf(", %d more at work", more)
	}
	lines = append(lines, style.Dim("  "+total+"; Ctrl-C stops, resumably"))
	var out strings.Builder
	for _, line := range lines {
		out.WriteString(ansi.Truncate(line, width-1, "…") + "\n")
	}
	b.drawn = len(lines)
	return out.String()
}

func clock(d time.Duration) string {
	s := int(d.Seconds())
	if s >= 3600 {
		return fmt.Sprintf("%d:%02d:%02d", s/3600, s/60%60, s%60)
	}
	return fmt.Sprintf("%d:%02d", s/60, s%60)
}
