package doctor

import (
	"slices"
	"time"

	"belay/internal/run"
)

// Link is one turn or check of the critical path.
type Link struct {
	What   string `json:"what"`
	Before int64  `json:"before_ms"` // since the link before it ended: setup, git, a queue or a person
	Millis int64  `json:"ms"`
}

// slack allows for times that were rounded, or worked out from when a result came.
const slack = 5 * time.Millisecond

// criticalPath walks back from the span that ended last, each time to the last of the spans that it had to wait for.
func criticalPath(spans []span, start time.Time) []Link {
	spans = slices.Clone(spans)
	slices.SortStableFunc(spans, func(a, b span) int { return a.to.Compare(b.to) })
	first, last := map[string]int{}, map[string]int{}
	for i, s := range spans {
		if _, seen := first[s.owner]; !seen {
			first[s.owner] = i
		}
		last[s.owner] = i
	}
	path := []Link{}
	for at := len(spans) - 1; at >= 0; {
		s := spans[at]
		endedBefore := func(p span) bool { return !p.to.After(s.from.Add(slack)) }
		// A step starts once others have ended, as it needs their work or their place.
		starts := first[s.owner] == at || !endedBefore(spans[first[s.owner]])
		// A landing or the final gate may wait for any step, and for any check's slot.
		joins := s.landing || s.owner == run.FinalID
		for at--; at >= 0; at-- {
			if p := spans[at]; endedBefore(p) && (p.owner == s.owner || joins || starts && last[p.owner] == at) {
				break
			}
		}
		since := start
		if at >= 0 {
			since = spans[at].to
		}
		path = append(path, Link{What: s.what, Before: max(0, s.from.Sub(since).Milliseconds()), Millis: s.to.Sub(s.from).Milliseconds()})
	}
	slices.Reverse(path)
	return path
}
