// Package run is a run's events, and the pure fold from events to state.
package run

import (
	"encoding/json"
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

func newBody(kind string) Body {
	switch kind {
	case "created":
		return &Created{}
	case "revised":
		return &Revised{}
	case "approved":
		return &Approved{}
	case "granted":
		return &Granted{}
	case "started":
		return &Started{}
	case "clock":
		return &Clock{}
	case "stopped":
		return &Stopped{}
	case "requested":
		return &Requested{}
	case "cancelled":
		return &Cancelled{}
	case "noted":
		return &Noted{}
	case "mended":
		return &Mended{}
	case "finalized":
		return &Finalized{}
	case "merged":
		return &Merged{}
	case "turn_started":
		return &TurnStarted{}
	case "used":
		return &Used{}
	case "handed_off":
		return &HandedOff{}
	case "turn_ended":
		return &TurnEnded{}
	case "phase":
		return &Phase{}
	case "queued":
		return &Queued{}
	case "returned":
		return &Returned{}
	case "step_added":
		return &StepAdded{}
	case "assigned":
		return &Assigned{}
	case "submitted":
		return &Submitted{}
	case "worked":
		return &Worked{}
	case "failed":
		return &Failed{}
	case "checked":
		return &Checked{}
	case "reviewed":
		return &Reviewed{}
	case "answered":
		return &Answered{}
	case "combined":
		return &Combined{}
	case "gated":
		return &Gated{}
	case "moved":
		return &Moved{}
	case "passed":
		return &Passed{}
	case "retried":
		return &Retried{}
	case "rolled_back":
		return &RolledBack{}
	}
	return nil
}
