// Package view turns runs into text for people. Whatever a user or a model wrote
// passes through package text first, so it cannot control a terminal.
package view

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"belay/internal/config"
	"belay/internal/text"
)

// Style is how to write for a terminal. The zero Style is plain text in whole lines, as a pipe needs.
type Style struct{ Color, Wrap bool }

func (s Style) paint(code, str string) string {
	if !s.Color || str == "" {
		return str
	}
	return "\x1b[" + code + "m" + str + "\x1b[0m"
}

// Bold marks a heading.
func (s Style) Bold(str string) string { return s.paint("1", str) }

// Dim marks what matters less.
func (s Style) Dim(str string) string { return s.paint("2", str) }

// Tone is whether a line tells of success, a warning or a failure.
type Tone int

// The tones.
const (
	Plain Tone = iota
	Good
	Warn
	Bad
	Minor // shown only with --verbose
)

// Tint colours text by its tone.
func (s Style) Tint(tone Tone, str string) string {
	if tone == Plain {
		return str
	}
	return s.paint([]string{Good: "32", Warn: "33", Bad: "31", Minor: "2"}[tone], str)
}

// ToneOf is the tone of the state of a run, a step or an agent.
func ToneOf(state string) Tone {
	switch state {
	case "gated", "done", "passed", "finalized":
		return Good
	case "waiting", "paused", "proposed", "stopped":
		return Warn
	case "blocked", "failed", "cancelled":
		return Bad
	}
	return Plain
}

// Model names a model and its effort.
func Model(m config.Model) string {
	switch {
	case m.Name == "":
		return "the backend's default"
	case m.Effort == "":
		return text.Line(m.Name)
	}
	return text.Line(m.Name + " (" + m.Effort + ")")
}

// page builds labelled lines that wrap under their own start.
type page struct {
	strings.Builder
	Style
}

const (
	width      = 80
	labelWidth = 10
)

func (p *page) linef(format string, args ...any) { fmt.Fprintf(p, format+"\n", args...) }

// field writes each value on lines of its own, the first beside the label.
func (p *page) field(indent int, label string, values ...string) {
	for _, value := range values {
		for _, line := range p.wrap(text.Block(value), width-indent-labelWidth) {
			p.linef("%*s%s%s", indent, "", p.Dim(fmt.Sprintf("%-*s", labelWidth, label)), line)
			label = ""
		}
	}
}

// Field is one labelled line, wrapped as a page's are.
func (style Style) Field(label, value string) string {
	p := &page{Style: style}
	p.field(0, label, value)
	return p.String()
}

// commands is field for text that must stay whole, to be copied.
func (p *page) commands(label string, commands []string) {
	for _, command := range commands {
		p.linef("%s%s", p.Dim(fmt.Sprintf("%-*s", labelWidth, label)), text.Line(command))
		label = ""
	}
}

// wrap breaks text at spaces. It never cuts a word, so paths and flags stay whole.
func (style Style) wrap(s string, width int) (lines []string) {
	if style.Wrap {
		// The library also breaks after hyphens, so a noncharacter stands in for them meanwhile.
		const hyphen = "\ufdd0"
		s = strings.ReplaceAll(ansi.Wordwrap(strings.ReplaceAll(s, "-", hyphen), width, ""), hyphen, "-")
	}
	for line := range strings.Lines(s) {
		lines = append(lines, strings.TrimSuffix(line, "\n"))
	}
	return lines
}

func whole(items []string) string { return text.List(items, len(items)) }
