package receipt

import (
	"fmt"
	"slices"

	"belay/internal/plan"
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
