package engine

import (
	"sync"

	"belay/internal/agent"
	"belay/internal/cleanroom"
	"belay/internal/run"
)

// Update reports progress in a run that this process drives. It has an Event or an
// Activity. Run is set with an Event, and may be read only during the call.
type Update struct {
	Run      *run.Run
	Event    *run.Event
	Agent    string // whose Activity it is: an agent, or for a check its step
	Activity agent.Activity
}

// maxQueued is the length of queue past which activities are dropped. The logs have them all.
const maxQueued = 4096

// feed passes updates to an observer on a goroutine of its own, so that a terminal or
// pipe that nobody reads cannot hold up a run. The observer sees a copy of the run,
// which the feed builds from the same events.
type feed struct {
	observer *func(Update)  // the engine's field, which is set after the feed is made
	onStop   func(*run.Run) // may be nil

	mu       sync.Mutex
	idle     sync.Cond
	queue    []queued
	draining bool
	stops    []queued // of runs that this process drove, until onStop has had them

	copy *run.Run // only the goroutine that drains uses it
}

// queued is an activity, or the events of a run up to the one that is new.
type queued struct {
	update Update
	run    string
	events []run.Event
	live   bool
}

func newFeed(observer *func(Update)) *feed {
	f := &feed{observer: observer}
	f.idle.L = &f.mu
	return f
}

// event queues the event that was just applied to r.
func (f *feed) event(r *run.Run, e run.Event) {
	item := queued{run: r.ID, events: r.Events, live: r.Live}
	f.add(item)
	if _, stopped := e.Body.(*run.Stopped); stopped && f.onStop != nil && drivenHere(r) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.stops = append(f.stops, item)
	}
}

func (f *feed) activity(who string, a agent.Activity) {
	f.add(queued{update: Update{Agent: who, Activity: a}})
}

func (f *feed) started(p cleanroom.Progress) { f.activity(p.Who, p.Activity()) }

func (f *feed) add(item queued) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if *f.observer == nil || item.events == nil && len(f.queue) >= maxQueued {
		return
	}
	f.queue = append(f.queue, item)
	if !f.draining {
		f.draining = true
		go f.drain(*f.observer)
	}
}

func (f *feed) drain(observe func(Update)) {
	for batch := f.take(); len(batch) > 0; batch = f.take() {
		for _, item := range batch {
			if item.events != nil {
				item.update = f.advance(item)
			}
			observe(item.update)
		}
	}
}

// take empties the queue. If it was empty, draining has ended.
func (f *feed) take() (batch []queued) {
	f.mu.Lock()
	defer f.mu.Unlock()
	batch, f.queue = f.queue, nil
	f.draining = len(batch) > 0
	if !f.draining {
		f.idle.Broadcast()
	}
	return batch
}

// advance brings the copy of the run up to an item's last event.
func (f *feed) advance(item queued) Update {
	if f.copy == nil || f.copy.ID != item.run || len(f.copy.Events) >= len(item.events) {
		f.copy = run.New(item.run)
	}
	for _, event := range item.events[len(f.copy.Events):] {
		f.copy.Apply(event)
	}
	f.copy.Live = item.live
	return Update{Run: f.copy, Event: &item.events[len(item.events)-1]}
}

// flush waits until the observer has seen all that is queued. No run's lock may be held.
func (f *feed) flush() {
	f.announceStops()
	f.mu.Lock()
	defer f.mu.Unlock()
	for f.draining {
		f.idle.Wait()
	}
}

// announceStops comes after the run's lock is released, so that the user's command may act on the
// run. It comes before the wait for the observer, whose output may have no reader.
func (f *feed) announceStops() {
	f.mu.Lock()
	stops := f.stops
	f.stops = nil
	f.mu.Unlock()
	for _, item := range stops {
		r := run.New(item.run)
		for _, event := range item.events {
			r.Apply(event)
		}
		f.onStop(r)
	}
}

// Flush announces any stop, and waits until Observe has had every update so far.
func (e *Engine) Flush() { e.feed.flush() }
