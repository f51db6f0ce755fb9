package view

import (
	"strings"
	"time"

	"belay/internal/agent"
	"belay/internal/detect"
	"belay/internal/inspect"
	"belay/internal/text"
)

// Activity says what an agent did, in a line.
func Activity(kind agent.ActivityKind, said string, paths []string) string {
	if kind == agent.SettingUp {
		said = detect.Label(said)
	}
	line := text.Line(text.Clip(said, 300))
	switch kind {
	case agent.Command:
		return "$ " + line
	case agent.Edit:
		return "edited " + text.List(paths, 4)
	case agent.HandedOff:
		return "handed off to " + line
	case agent.Message:
		return line
	}
	return string(kind) + ": " + line
}

// LogLine shows a log's entry whole.
func LogLine(line inspect.LogLine, style Style) string {
	head := style.Dim(line.Time.Local().Format(time.TimeOnly)) + " " + style.Bold(text.Line(line.Agent)) + " "
	body := strings.TrimRight(text.Block(line.Text), "\n")
	indented := "    " + strings.ReplaceAll(body, "\n", "\n    ") + "\n"
	switch {
	case line.Kind == agent.Output && body == "":
		return ""
	case line.Kind == agent.Output:
		return indented
	case line.Kind == agent.Edit || !strings.Contains(body, "\n") && len(body) <= 300:
		return head + Activity(line.Kind, line.Text, line.Paths) + "\n"
	}
	return head + string(line.Kind) + ":\n" + indented
}

// Patch colours a diff for a terminal.
func Patch(patch string, style Style) string {
	var out strings.Builder
	for line := range strings.Lines(text.Block(patch)) {
		line = strings.TrimSuffix(line, "\n")
		switch {
		case strings.HasPrefix(line, "diff "), strings.HasPrefix(line, "+++ "), strings.HasPrefix(line, "--- "):
			line = style.Bold(line)
		case strings.HasPrefix(line, "+"):
			line = style.Tint(Good, line)
		case strings.HasPrefix(line, "-"):
			line = style.Tint(Bad, line)
		}
		out.WriteString(line + "\n")
	}
	return out.String()
}
