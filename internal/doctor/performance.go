package doctor

import (
	"cmp"
	"slices"
	"time"

	"belay/internal/run"
)

// Performance is where a run's time went.
type Performance struct {
	Run     string  `json:"run"`
	Elapsed int64   `json:"elapsed_ms"` // from its first event to its last
	Active  int64   `json:"active_ms"`
	Parts   []Spent `json:"parts"`    // by role, and checks; in parallel they add up to more than Active
	Other   int64   `json:"other_ms"` // active with no turn or check under way: worktrees, setup, git and the journal
	Slowest []Spent `json:"slowest"`
	Path    []Link  `json:"critical_path"`
}

// Spent is the time of some turns or checks.
type Spent struct {
	What   string `json:"what"`
	Count  int    `json:"count"`
	Millis int64  `json:"ms"`
}

// span is one turn or check.
type span struct {
	part, what string
	from, to   time.Time
	owner      string // its step, or an agent that has none
	landing    bool   // it checked a merge with other steps
}

func spansOf(r *run.Run) (spans []span) {
	for _, a := range r.Agents {
		for _, turn := range a.Turns {
			if turn.Outcome == "" {
				turn.Ended = r.Updated
			}
			spans = append(spans, span{
				part: string(a.Role), what: string(a.Role) + " " + a.ID, owner: cmp.Or(a.Step, a.ID), from: turn.Started, to: turn.Ended,
			})
		}
	}
	for _, event := range r.Events {
		spans = append(spans, checkSpans(event)...)
	}
	slices.SortStableFunc(spans, func(a, b span) int { return a.from.Compare(b.from) })
	return spans
}

func checkSpans(event run.Event) (spans []span) {
	var step string
	var results run.Results
	for _, source := range event.Logs() {
		if source.Check != nil {
			step, results = source.Step, append(results, *source.Check)
		}
	}
	_, own := event.Body.(*run.Checked)
	for _, c := range results.Timed(event.Time) {
		what := "check of " + step
		if c.Runner != nil {
			what += " on " + c.Runner.Name
		}
		spans = append(spans, span{part: "checks", what: what + ": " + c.Command, owner: step, landing: !own, from: c.Started, to: c.Ended()})
	}
	return spans
}

func timeSpent(r *run.Run) Performance {
	const most = 5
	p := Performance{Run: r.ID, Elapsed: r.Updated.Sub(r.Created).Milliseconds(), Parts: []Spent{}, Slowest: []Spent{}}
	var busy time.Duration
	var reached time.Time
	spans := spansOf(r)
	p.Path = criticalPath(spans, r.Created)
	for _, s := range spans {
		millis := s.to.Sub(s.from).Milliseconds()
		i := slices.IndexFunc(p.Parts, func(part Spent) bool { return part.What == s.part })
		if i < 0 {
			i, p.Parts = len(p.Parts), append(p.Parts, Spent{What: s.part})
		}
		p.Parts[i].Count++
		p.Parts[i].Millis += millis
		p.Slowest = append(p.Slowest, Spent{s.what, 1, millis})
		if s.to.After(reached) {
			if reached.After(s.from) {
				s.from = reached
			}
			busy, reached = busy+s.to.Sub(s.from), s.to
		}
	}
	p.Active = max(r.Active, busy).Milliseconds() // a crash forgets the last of the clock
	p.Other = p.Active - busy.Milliseconds()
	longest := func(a, b Spent) int { return cmp.Compare(b.Millis, a.Millis) }
	slices.SortStableFunc(p.Parts, longest)
	slices.SortStableFunc(p.Slowest, longest)
	p.Slowest = p.Slowest[:min(most, len(p.Slowest))]
	return p
}
