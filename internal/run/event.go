// Package run is a run's events, and the pure fold from events to state.
package run

import (
	"encoding/json"
	"reflect"
	"time"

	"belay/internal/journal"
	"belay/internal/problem"
)

// Body is what an event says. Its JSON is a stored format: add fields and
// kinds, and never change the meaning of one.
type Body interface {
	Kind() string
	apply(r *Run, e Event)
}

// Event is a journaled Body, which is always a pointer.
type Event struct {
	Seq  int64     `json:"seq"`
	Time time.Time `json:"time"`
	Kind string    `json:"kind"`
	Body Body      `json:"data"`
	Hash string    `json:"-"`
}

// Encode prepares bodies for the journal.
func Encode(bodies ...Body) []journal.Entry {
	entries := make([]journal.Entry, len(bodies))
	for i, b := range bodies {
		entries[i] = journal.Entry{Kind: b.Kind(), Body: mustJSON(b)}
	}
	return entries
}

// Decode reads a record.
func Decode(rec journal.Record) (Event, error) {
	body := newBody(rec.Kind)
	if body == nil {
		return Event{}, problem.New(problem.Broken, "a newer belay wrote this run (it has a %q event)", rec.Kind).Then("belay update")
	}
	if err := json.Unmarshal(rec.Body, body); err != nil {
		return Event{}, problem.New(problem.Integrity, "event %d of the journal is unreadable: %w", rec.Seq, err)
	}
	return Event{Seq: rec.Seq, Time: rec.Time, Kind: rec.Kind, Body: body, Hash: rec.Hash}, nil
}

// bodyTypes has the type of each kind of event.
var bodyTypes = map[string]reflect.Type{}

// register makes kinds of event readable. Each file that defines some calls it from init.
func register(examples ...Body) {
	for _, example := range examples {
		bodyTypes[example.Kind()] = reflect.TypeOf(example).Elem()
	}
}

func newBody(kind string) Body {
	if t, known := bodyTypes[kind]; known {
		return reflect.New(t).Interface().(Body)
	}
	return nil
}

// Describer is an event that describes itself in a line. who is a step or an agent, or "" for the run.
type Describer interface {
	Describe() (who, text string)
}
