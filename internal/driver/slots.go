package driver

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"belay/internal/plan"
	"belay/internal/run"
)

// urgency orders the requests that wait for a slot.
type urgency int

// urgencyOf puts the critical path first: a landing, and then the step that the longest chain of others waits for.
func (d *Driver) urgencyOf(step string) urgency {
	if _, isLanding := d.gaveUpPlace.Load(step); isLanding {
		return math.MaxInt
	}
	return urgency(d.chains[step])
}

// chainLengths gives, for each step that others wait for, the length of the longest chain of those.
func chainLengths(p plan.Plan) map[string]int {
	lengths, after := map[string]int{}, p.After()
	for _, id := range slices.Backward(p.Order()) {
		for _, before := range after[id] {
			lengths[before] = max(lengths[before], lengths[id]+1)
		}
	}
	return lengths
}

// slots limits how many checks run at once. The most urgent request gets the next slot, and of equals the earliest.
type slots struct {
	mu      sync.Mutex
	free    int
	waiting []*slotRequest
}

type slotRequest struct {
	urgency urgency
	granted chan struct{}
}

// take waits for a slot. Unless it fails, the caller must call release.
func (s *slots) take(ctx context.Context, u urgency) error {
	request := &slotRequest{u, make(chan struct{})}
	s.mu.Lock()
	at := slices.IndexFunc(s.waiting, func(other *slotRequest) bool { return other.urgency < u })
	if at < 0 {
		at = len(s.waiting)
	}
	s.waiting = slices.Insert(s.waiting, at, request)
	s.grant()
	s.mu.Unlock()
	select {
	case <-request.granted:
		return nil
	case <-ctx.Done():
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if at := slices.Index(s.waiting, request); at >= 0 {
		s.waiting = slices.Delete(s.waiting, at, at+1)
	} else { // It was granted at the same moment.
		s.free++
		s.grant()
	}
	return context.Cause(ctx)
}

func (s *slots) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.free++
	s.grant()
}

// grant gives the free slots to the first waiting requests. The caller holds the lock.
func (s *slots) grant() {
	for ; s.free > 0 && len(s.waiting) > 0; s.free-- {
		close(s.waiting[0].granted)
		s.waiting = s.waiting[1:]
	}
}

// tryTake gives a slot only if one is free now, for work that can as well be done later.
func (s *slots) tryTake() (release func(), ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.free == 0 {
		return nil, false
	}
	s.free--
	return s.release, true
}

// jobs is how many checks may run at once. Those that share a forwarded port take turns.
// So do those that could disturb each other in any other way, unless the user says that they do not.
func jobs(c run.Contract, bounds run.Bounds) int {
	switch {
	case len(c.Sandbox.Ports) > 0:
		return 1
	case !c.Sandbox.SharesNothing() || c.Isolation.HostLoopback:
		return cmp.Or(bounds.Jobs, 1)
	}
	return cmp.Or(bounds.Jobs, bounds.Parallel, c.Budget.Parallel, 1)
}
