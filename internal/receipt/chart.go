package receipt

import (
	"fmt"
	"strings"
	"time"

	"belay/internal/text"
)

// longestGap is the most that the chart shows of a time with no span.
const longestGap = time.Second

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
			Title: strings.Join(nonEmpty(s.Kind, strings.Join(s.Models, " then "), s.Outcome, text.Duration(took), clock(s.Start)), ", "),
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
