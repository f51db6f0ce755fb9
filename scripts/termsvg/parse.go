package main

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

const foreground, background = "#d5dae3", "#161a21"

var palette = [16]string{
	"#2b303b", "#f47067", "#6bc46d", "#e3b341", "#6cb6ff", "#dcbdfb", "#56d4dd", "#d5dae3",
	"#768390", "#ff938a", "#8ddb8c", "#f0d078", "#96d0ff", "#eedcff", "#b3f0ff", "#ffffff",
}

// pen is how text is drawn. An empty colour is the default one.
type pen struct {
	front, back                             string
	bold, faint, italic, underline, inverse bool
}

// span is neighbouring cells with one pen: ASCII text, or repeats of one other character.
type span struct {
	row, column, width int
	text               string
	pen                pen
}

// parse follows text, newlines, tabs and SGR sequences, and skips every other control.
func parse(capture string) []span {
	var spans []span
	var p pen
	var row, column int
	for capture != "" {
		piece, width, n, _ := ansi.DecodeSequence(capture, ansi.NormalState, nil)
		capture = capture[n:]
		switch {
		case piece == "\n":
			row, column = row+1, 0
		case piece == "\t":
			column += 8 - column%8
		case strings.HasPrefix(piece, "\x1b[") && strings.HasSuffix(piece, "m"):
			p.apply(strings.Split(piece[2:len(piece)-1], ";"))
		case width > 0:
			next := span{row, column, width, piece, p}
			if len(spans) == 0 || !spans[len(spans)-1].extend(next) {
				spans = append(spans, next)
			}
			column += width
		}
	}
	return spans
}

func (s *span) extend(next span) bool {
	alike := len(s.text) == s.width && len(next.text) == 1 || strings.HasSuffix(s.text, next.text)
	if !alike || s.pen != next.pen || s.row != next.row || s.column+s.width != next.column {
		return false
	}
	s.text, s.width = s.text+next.text, s.width+next.width
	return true
}

func (p *pen) apply(parameters []string) {
	next := func() (n int) {
		if len(parameters) > 0 {
			first, _, _ := strings.Cut(parameters[0], ":")
			n, _ = strconv.Atoi(first) // an empty parameter means 0
			parameters = parameters[1:]
		}
		return n
	}
	extended := func() string {
		if next() == 2 {
			return fmt.Sprintf("#%02x%02x%02x", byte(next()), byte(next()), byte(next()))
		}
		return indexed(byte(next()))
	}
	for len(parameters) > 0 {
		switch n := next(); {
		case n == 0:
			*p = pen{}
		case n == 1:
			p.bold = true
		case n == 2:
			p.faint = true
		case n == 22:
			p.bold, p.faint = false, false
		case n == 3 || n == 23:
			p.italic = n == 3
		case n == 4 || n == 24:
			p.underline = n == 4
		case n == 7 || n == 27:
			p.inverse = n == 7
		case n == 38:
			p.front = extended()
		case n == 48:
			p.back = extended()
		case n == 39:
			p.front = ""
		case n == 49:
			p.back = ""
		case n%10 > 7:
		case n/10 == 3 || n/10 == 9:
			p.front = palette[n%10+n/90*8]
		case n/10 == 4 || n/10 == 10:
			p.back = palette[n%10+n/100*8]
		}
	}
}

func indexed(n byte) string {
	if n < 16 {
		return palette[n]
	}
	r, g, b, _ := ansi.IndexedColor(n).RGBA()
	return fmt.Sprintf("#%02x%02x%02x", r>>8, g>>8, b>>8)
}

func (p pen) colours() (front, back string) {
	front, back = cmp.Or(p.front, foreground), cmp.Or(p.back, background)
	if p.inverse {
		return back, front
	}
	return front, back
}

func (p pen) attributes() (s string) {
	if p.bold {
		s += ` font-weight="bold"`
	}
	if p.faint {
		s += ` opacity=".6"`
	}
	if p.italic {
		s += ` font-style="italic"`
	}
	if p.underline {
		s += ` text-decoration="underline"`
	}
	return s
}
