package engine

import (
	"sync"

	"belay/internal/journal"
	"belay/internal/run"
)

// ledger keeps a run's state in step with its journal, which other processes may append to.
type ledger struct {
	e       *Engine
	id      string
	mu      sync.Mutex
	r       *run.Run
	foreign func(run.Event) // called, under mu, for what others appended
}

// read shows the state to look, which must keep no reference into it.
func (l *ledger) read(look func(r *run.Run)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	look(l.r)
}

func (l *ledger) record(bodies ...run.Body) error {
	return l.decide(false, func(*run.Run) ([]run.Body, error) { return bodies, nil })
}

// decide appends what choose makes of the latest state, with no other writer in between.
func (l *ledger) decide(durable bool, choose func(r *run.Run) ([]run.Body, error)) error {
	j, err := l.e.writer()
	if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	added, err := j.Update(l.id, l.r.Head(), durable, func(missed []journal.Record) ([]journal.Entry, error) {
		if err := l.fold(missed, l.foreign); err != nil {
			return nil, err
		}
		bodies, err := choose(l.r)
		return run.Encode(bodies...), err
	})
	if err != nil {
		return err
	}
	return l.fold(added, nil)
}

// catchUp reads what others have appended.
func (l *ledger) catchUp() error {
	j, err := l.e.reader()
	if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	missed, err := j.Read(l.id, l.r.Head())
	if err != nil {
		return err
	}
	return l.fold(missed, l.foreign)
}

func (l *ledger) fold(records []journal.Record, also func(run.Event)) error {
	for _, rec := range records {
		event, err := run.Decode(rec)
		if err != nil {
			return err
		}
		l.r.Apply(event)
		l.e.tell(Update{Run: l.r, Event: &event})
		if also != nil {
			also(event)
		}
	}
	return nil
}

// step gives a copy of a step, and what it needs next.
func (l *ledger) step(id string) (s run.Step, next run.Stage) {
	l.read(func(r *run.Run) { s, next = r.Step(id).Copy(), r.Next(r.Step(id)) })
	return s, next
}

func (l *ledger) tip() (tip string) {
	l.read(func(r *run.Run) { tip = r.Tip() })
	return tip
}
