package runstore

import (
	"log/slog"
	"sync"

	"belay/internal/git"
	"belay/internal/journal"
	"belay/internal/run"
)

// Ledger keeps one run's state in step with its journal, which other processes may append to.
// Its methods are safe for concurrent use.
type Ledger struct {
	ID string

	store *Store

	mu       sync.Mutex // guards the fields below
	r        *run.Run
	external func(run.Event)
}

// Ledger follows a run that has been loaded.
func (s *Store) Ledger(r *run.Run) *Ledger { return &Ledger{ID: r.ID, store: s, r: r} }

// Run is the state itself. Use it only while no other goroutine uses the ledger.
func (l *Ledger) Run() *run.Run { return l.r }

// Read calls look with the state, to which look must keep no reference.
func (l *Ledger) Read(look func(r *run.Run)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	look(l.r)
}

// SetDriven marks the run as driven by this process. external is then called, with
// the ledger locked, for each event that another process appends. Nil ends that.
func (l *Ledger) SetDriven(external func(run.Event)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.r.Live, l.external = external != nil, external
}

// Record appends events.
func (l *Ledger) Record(bodies ...run.Body) error {
	return l.Decide(func(*run.Run) ([]run.Body, error) { return bodies, nil })
}

// Choice gives the events to append to a run's latest state. With an error, none is appended.
type Choice func(r *run.Run) ([]run.Body, error)

// Decide appends what choose makes of the latest state, with no other writer in between.
func (l *Ledger) Decide(choose Choice) error { return l.decide(false, choose) }

// DecideDurably is Decide for events that must survive a loss of power.
func (l *Ledger) DecideDurably(choose Choice) error { return l.decide(true, choose) }

func (l *Ledger) decide(durable bool, choose Choice) error {
	j, err := l.store.Writer()
	if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	added, err := j.Update(l.ID, l.r.Head(), durable, func(missed []journal.Record) ([]journal.Entry, error) {
		if err := l.apply(missed, l.external); err != nil {
			return nil, err
		}
		bodies, err := choose(l.r)
		return run.Encode(bodies...), err
	})
	if err != nil {
		return err
	}
	return l.apply(added, nil)
}

// CatchUp reads what other processes have appended.
func (l *Ledger) CatchUp() error {
	j, err := l.store.Reader()
	if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	missed, err := j.Read(l.ID, l.r.Head())
	if err != nil {
		return err
	}
	return l.apply(missed, l.external)
}

func (l *Ledger) apply(records []journal.Record, also func(run.Event)) error {
	for _, rec := range records {
		event, err := run.Decode(rec)
		if err != nil {
			return err
		}
		l.r.Apply(event)
		slog.Debug("event", "run", l.ID, "seq", event.Seq, "kind", event.Kind)
		if l.store.OnEvent != nil {
			l.store.OnEvent(l.r, event)
		}
		if also != nil {
			also(event)
		}
	}
	return nil
}

// Step gives a copy of a step, and what it needs next.
func (l *Ledger) Step(id string) (s run.Step, next run.Stage) {
	l.Read(func(r *run.Run) { s, next = r.Step(id).Copy(), r.Next(r.Step(id)) })
	return s, next
}

// Tip is the commit that the run's branch should be at.
func (l *Ledger) Tip() (tip git.Hash) {
	l.Read(func(r *run.Run) { tip = r.Tip() })
	return tip
}

// Contract is the contract in force.
func (l *Ledger) Contract() (c run.Contract) {
	l.Read(func(r *run.Run) { c = r.Contract })
	return c
}
