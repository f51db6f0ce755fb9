package receipt

import (
	"cmp"
	"slices"
	"time"

	"belay/internal/run"
)

// No step or agent can have these ids.
const (
	setupLane = "(setup)" // has the spans of kind setup
	baseLane  = "(base)"  // has the checks of a base, which may run beside the worker
)

// timeline lists every turn, run of checks, gate and stretch of setup, by when it began.
func timeline(r *run.Run, clean cleaner) []Span {
	spans := []Span{}
	for _, a := range r.Agents {
		for _, t := range a.Turns {
			s := Span{
				Lane: cmp.Or(a.Step, clean.String(a.ID)), Kind: string(a.Role), Start: t.Started, End: t.Ended,
				Outcome: string(t.Outcome), Models: nonEmpty(t.Model.Name, t.HandedTo), Log: t.Log,
			}
			if t.Outcome == "" {
				s.End = r.Updated
			}
			spans = append(spans, s)
		}
	}
	for _, e := range r.Events {
		switch b := e.Body.(type) {
		case *run.Checked:
			spans = append(spans, checkedSpans(b, e.Time)...)
		case *run.Combined:
			if len(b.Results) > 0 {
				spans = append(spans, checkSpan(b.Step, e.Time, b.Results, nil))
			}
		case *run.Gated:
			spans = append(spans, Span{Lane: b.Gate.Step, Kind: "gate", Start: e.Time, End: e.Time})
		case *run.Passed:
			spans = append(spans, Span{Lane: run.FinalID, Kind: "gate", Start: e.Time, End: e.Time})
		}
	}
	byStart := func(a, b Span) int { return a.Start.Compare(b.Start) }
	slices.SortStableFunc(spans, byStart)
	spans = append(spans, setupSpans(activeTimes(r), spans)...)
	slices.SortStableFunc(spans, byStart)
	return spans
}

type interval struct{ start, end time.Time }

// activeTimes lists when a process was at work on the run, in order. That leaves out pauses and waits for a usage limit.
func activeTimes(r *run.Run) (active []interval) {
	for _, e := range r.Events {
		clock, ok := e.Body.(*run.Clock)
		if !ok || clock.Millis == 0 {
			continue
		}
		start := e.Time.Add(-time.Duration(clock.Millis) * time.Millisecond)
		if last := len(active) - 1; last >= 0 && start.Sub(active[last].end) <= longestGap {
			active[last].end = e.Time
		} else {
			active = append(active, interval{start, e.Time})
		}
	}
	return active
}

// setupSpans covers the active time that has no other span. Setup and git's work have
// no events, so that is how they show. others must be in the order that they began.
func setupSpans(active []interval, others []Span) (spans []Span) {
	var covered time.Time // Every span so far has ended by this time.
	addUntil := func(end time.Time) {
		if end.Sub(covered) > longestGap {
			spans = append(spans, Span{Lane: setupLane, Kind: "setup", Start: covered, End: end})
		}
	}
	for _, a := range active {
		covered = later(covered, a.start)
		for ; len(others) > 0 && others[0].Start.Before(a.end); others = others[1:] {
			addUntil(others[0].Start)
			covered = later(covered, others[0].End)
		}
		addUntil(a.end)
	}
	return spans
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// checkedSpans gives the base's checks a span of their own, if it is known when they ran.
func checkedSpans(b *run.Checked, journaled time.Time) (spans []Span) {
	also := b.OnBase
	if len(also) > 0 && !also[0].Started.IsZero() {
		spans, also = []Span{checkSpan(baseLane, journaled, also, nil)}, nil
	}
	if b.Proof != nil {
		also = slices.Concat(also, b.Proof.Results)
	}
	return append(spans, checkSpan(b.Step, journaled, b.Results, also))
}

// checkSpan reaches from the first check's start to the last one's end. Those in also took time, but do not decide the outcome.
func checkSpan(lane string, journaled time.Time, results, also run.Results) Span {
	s := Span{Lane: lane, Kind: "checks", Start: journaled, End: journaled, Outcome: "passed"}
	if ran := slices.Concat(results, also).Timed(journaled); len(ran) > 0 {
		s.Start = slices.MinFunc(ran, func(a, b run.CheckResult) int { return a.Started.Compare(b.Started) }).Started
		s.End = ran.Ended()
	}
	if results.Failure() != nil {
		s.Outcome = "failed"
	}
	return s
}
