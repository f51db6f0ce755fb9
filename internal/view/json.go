package view

import (
	"time"

	"belay/internal/inspect"
	"belay/internal/run"
)

// EventJSON is one line of --json, and one item of a history.
type EventJSON struct {
	Run  string    `json:"run"`
	Seq  int64     `json:"seq"`
	Time time.Time `json:"time"`
	Kind string    `json:"kind"`
	Who  string    `json:"who,omitempty"`
	Text string    `json:"text,omitempty"`
	Data run.Body  `json:"data"`
}

// Event gives an event's public form.
func Event(id string, e run.Event) EventJSON {
	n := Describe(e)
	return EventJSON{Run: id, Seq: e.Seq, Time: e.Time, Kind: e.Kind, Who: n.Who, Text: n.Text, Data: e.Body}
}

// StatusJSON is the last line of --json: a status, marked as one.
type StatusJSON struct {
	Kind string `json:"kind"`
	Run  string `json:"run"`
	inspect.Status
}

// LastLine gives the last line of --json.
func LastLine(v *inspect.View) StatusJSON {
	return StatusJSON{Kind: "status", Run: v.ID(), Status: v.Status()}
}

// PlanJSON is the public form of what approval binds.
type PlanJSON struct {
	ID       string   `json:"id"`
	Digest   string   `json:"digest"`
	Approved bool     `json:"approved"`
	Branch   string   `json:"branch"`
	Changes  []string `json:"changes,omitempty"`
	Notices  []string `json:"notices,omitempty"`
	run.Contract
}

// Contract gives a plan's public form.
func Contract(r *run.Run) PlanJSON {
	return PlanJSON{ID: r.ID, Digest: r.Digest, Approved: r.Approved(), Branch: r.Branch, Changes: r.Changes, Notices: r.Notices, Contract: r.Contract}
}
