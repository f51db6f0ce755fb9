package receipt

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"belay/internal/plan"
	"belay/internal/text"
)

// The graph's measures, in pixels. The template draws nodes of the same size.
const (
	nodeWidth, nodeHeight = 200, 52
	columnPitch, rowPitch = nodeWidth + 48, nodeHeight + 12
)

// graph is the plan, drawn from left to right.
type graph struct {
	Width, Height int
	Nodes         []node
	Edges         []edge
}

type node struct {
	row
	X, Y int
}

type edge struct {
	Path    string
	Overlap bool // the order comes from overlapping scopes, not from needs
}

func layOut(rows []row) graph {
	p := plan.Plan{Steps: mapped(rows, func(r row) plan.Step { return r.Step.Step })}
	type place struct{ x, y int }
	at := map[string]place{}
	var g graph
	for column, ids := range p.Levels() {
		for i, id := range ids {
			at[id] = place{column * columnPitch, i * rowPitch}
			g.Width, g.Height = at[id].x+nodeWidth, max(g.Height, at[id].y+nodeHeight)
		}
	}
	after := p.After()
	for _, r := range rows {
		to := at[r.ID]
		g.Nodes = append(g.Nodes, node{r, to.x, to.y})
		for _, id := range after[r.ID] {
			from, needed := at[id], slices.Contains(r.Needs, id)
			if !needed && to.x-from.x > columnPitch {
				continue // steps that share a scope would each join all the others
			}
			x1, y1, y2, bend := from.x+nodeWidth, from.y+nodeHeight/2, to.y+nodeHeight/2, (from.x+nodeWidth+to.x)/2
			g.Edges = append(g.Edges, edge{fmt.Sprintf("M%d %dC%d %d %d %d %d %d", x1, y1, bend, y1, bend, y2, to.x, y2), !needed})
		}
	}
	return g
}

// chart is the timeline: a lane for each step or agent.
type chart struct {
	Lanes []lane
	Ticks []string
}

type lane struct {
	Name string
	Bars []bar
}

type bar struct {
	Kind, Title string
	Failed      bool
	Left, Width string // in percent
}

// plot takes spans in the order that they began.
func plot(spans []Span) chart {
	var c chart
	if len(spans) == 0 {
		return c
	}
	starts, total := compressWaits(spans)
	percent := func(d time.Duration) string { return fmt.Sprintf("%.2f", 100*float64(d)/float64(total)) }
	index := map[string]int{}
	for i, s := range spans {
		if _, seen := index[s.Lane]; !seen {
			index[s.Lane], c.Lanes = len(c.Lanes), append(c.Lanes, lane{Name: s.Lane})
		}
		l, took := &c.Lanes[index[s.Lane]], s.End.Sub(s.Start)
		l.Bars = append(l.Bars, bar{
			Kind: s.Kind, Failed: s.Outcome == "failed" || s.Outcome == "fault", Left: percent(starts[i]), Width: percent(took),
			Title: strings.Join(present(s.Kind, strings.Join(s.Models, " then "), s.Outcome, text.Duration(took), clock(s.Start)), ", "),
		})
	}
	for quarter := range 5 {
		c.Ticks = append(c.Ticks, text.Duration(total*time.Duration(quarter)/4))
	}
	return c
}

// compressWaits places spans on a clock that counts at most a second of each wait,
// so that a night spent at a human gate does not flatten the work.
func compressWaits(spans []Span) (starts []time.Duration, total time.Duration) {
	origin, busyUntil := spans[0].Start, spans[0].Start
	for _, s := range spans {
		origin = origin.Add(max(s.Start.Sub(busyUntil)-longestGap, 0))
		starts = append(starts, s.Start.Sub(origin))
		if s.End.After(busyUntil) {
			busyUntil = s.End
		}
	}
	return starts, max(busyUntil.Sub(origin), time.Millisecond)
}
