package landing

import (
	"context"
	"maps"
	"slices"
	"time"

	"belay/internal/run"
)

// Each train repeats the checks of the steps that landed before it, so two trains cost
// more than one. A train therefore waits for the steps that are being checked or reviewed,
// but for no longer than those repeated checks would take.

// Expect says that a step is being checked or reviewed, until Land or Forget is called for it.
func (l *Lander) Expect(step string) {
	l.queueMu.Lock()
	defer l.queueMu.Unlock()
	l.expected[step] = true
}

// Forget says that no train should wait for a step.
func (l *Lander) Forget(step string) {
	l.queueMu.Lock()
	defer l.queueMu.Unlock()
	delete(l.expected, step)
	select {
	case l.expectedChanged <- struct{}{}:
	default:
	}
}

// gather waits for the steps that are expected now.
func (l *Lander) gather(ctx context.Context) {
	l.queueMu.Lock()
	expected := slices.Collect(maps.Keys(l.expected))
	l.queueMu.Unlock()
	for start := time.Now(); ctx.Err() == nil; {
		l.queueMu.Lock()
		queue := slices.Clone(l.queue)
		expected = slices.DeleteFunc(expected, func(step string) bool { return !l.expected[step] })
		l.queueMu.Unlock()
		var left time.Duration
		l.ledger.Read(func(r *run.Run) { left = l.longestWait(r, queue) - time.Since(start) })
		if len(expected) == 0 || left <= 0 {
			return
		}
		select {
		case <-l.expectedChanged:
		case <-time.After(left):
		case <-ctx.Done():
		}
	}
}

// longestWait is how long the checks that another train would repeat have taken before.
// It is zero if a queued step needs no merge, or if other work may be waiting for one.
func (l *Lander) longestWait(r *run.Run, queue []*entry) (limit time.Duration) {
	repeated := map[string]bool{}
	for _, e := range queue {
		if l.config.IsAwaited(e.step.ID) || e.step.Last().Base == r.Tip() {
			return 0
		}
		repeated[e.step.ID] = true
		for _, other := range r.StepsToRecheck(&e.step, r.Tip()) {
			repeated[other.ID] = true
		}
	}
	for id := range repeated {
		if last := r.Step(id).Last(); last != nil && last.Checked != nil {
			for _, result := range last.Checked.Results {
				limit += result.Duration()
			}
		}
	}
	return limit
}
