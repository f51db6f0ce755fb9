// Termsvg draws a terminal's screen as an SVG picture. It reads text with
// colour sequences, as tmux captures it:
//
//	tmux capture-pane -p -e -N | go run ./scripts/termsvg -title "belay watch" > picture.svg
package main

import (
	"flag"
	"fmt"
	"html"
	"io"
	"os"
	"strings"
	"time"
)

// Sizes in pixels.
const (
	cellWidth  = 8.4
	cellHeight = 19
	fontSize   = 14
	margin     = 14
	titleBar   = 32
)

func main() {
	title := flag.String("title", "", "the window's title, and the picture's description")
	reveal := flag.Duration("reveal", 0, "show the lines one after another, this far apart")
	flag.Parse()
	capture, err := io.ReadAll(os.Stdin)
	if err == nil {
		_, err = os.Stdout.WriteString(draw(parse(string(capture)), *title, *reveal))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "termsvg:", err)
		os.Exit(1)
	}
}

// draw pins each span to its cells, so that columns line up in whatever font the viewer has.
func draw(spans []span, title string, reveal time.Duration) string {
	var columns, rows int
	var backs, fronts strings.Builder
	for _, s := range spans {
		columns, rows = max(columns, s.column+s.width), s.row+1
		x, y := margin+float64(s.column)*cellWidth, titleBar+s.row*cellHeight
		width := float64(s.width) * cellWidth
		front, back := s.pen.colours()
		if back != background {
			fmt.Fprintf(&backs, `<rect x="%.1f" y="%d" width="%.1f" height="%d" fill="%s"/>`+"\n", x, y, width, cellHeight, back)
		}
		if strings.TrimSpace(s.text) != "" {
			attributes := s.pen.attributes()
			if reveal > 0 {
				attributes += fmt.Sprintf(` style="animation:reveal %dms step-end"`, int64(s.row)*reveal.Milliseconds())
			}
			fmt.Fprintf(&fronts, `<text x="%.1f" y="%d" textLength="%.1f" fill="%s"%s>%s</text>`+"\n",
				x, y+fontSize, width, front, attributes, html.EscapeString(s.text))
		}
	}
	width, height := 2*margin+float64(columns)*cellWidth, titleBar+rows*cellHeight+margin
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" role="img" width="%.0[1]f" height="%[2]d" viewBox="0 0 %.0[1]f %[2]d"
 font-family="ui-monospace,SFMono-Regular,Menlo,Consolas,'DejaVu Sans Mono',monospace" font-size="%[3]d">
<title>%[4]s</title>
<style>text{white-space:pre}@keyframes reveal{from{opacity:0}}</style>
<rect width="100%%" height="100%%" rx="8" fill="%[5]s"/>
<text x="50%%" y="20" text-anchor="middle" font-size="12" fill="%[6]s" opacity=".6">%[4]s</text>
<g shape-rendering="crispEdges">
%[7]s</g>
%[8]s</svg>
`, width, height, fontSize, html.EscapeString(title), background, foreground, backs.String(), fronts.String())
}
