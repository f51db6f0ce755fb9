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
}

func spansOf(r *run.Run) (spans []span) {
	for _, a := range r.Agents {
		for _, turn := range a.Turns {
			if turn.Outcome == "" {
				turn.Ended = r.Updated
			}
			spans = append(spans, span{string(a.Role), string(a.Role) + " " + a.ID, turn.Started, turn.Ended})
		}
	}
	for _, event := range r.Events {
		end := event.Time // an event's checks ran one after another, just before it
		for _, source := range slices.Backward(event.Logs()) {
			if c := source.Check; c != nil {
				start := end.Add(-time.Duration(c.Millis) * time.Millisecond)
				spans, end = append(spans, span{"checks", "check of " + source.Step + ": " + c.Command, start, end}), start
			}
		}
	}
	slices.SortStableFunc(spans, func(a, b span) int { return a.from.Compare(b.from) })
	return spans
}

func timeSpent(r *run.Run) Performance {
	const most = 5
	p := Performance{Run: r.ID, Elapsed: r.Updated.Sub(r.Created).Milliseconds(), Parts: []Spent{}, Slowest: []Spent{}}
	var busy time.Duration
	var reached time.Time
	for _, s := range spansOf(r) {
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
