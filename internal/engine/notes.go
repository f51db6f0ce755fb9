package engine

import (
	"errors"

	"belay/internal/journal"
	"belay/internal/run"
	"belay/internal/text"
)

// NoteSubagent records, in the latest run if that is unfinished, that Codex
// started or stopped a sub-agent of its own. A note changes no state, so it is
// evidence for no gate.
func (e *Engine) NoteSubagent(id, kind string, started bool) error {
	l, err := e.store.Replay("")
	if errors.Is(err, journal.ErrNoRuns) {
		return nil
	}
	if err != nil {
		return err
	}
	verb := " stopped"
	if started {
		verb = " started"
	}
	if kind != "" {
		id += " (" + kind + ")"
	}
	note := &run.Noted{Text: "observed outside the run: Codex sub-agent " + text.Clip(text.Line(id), 120) + verb}
	return l.Decide(func(r *run.Run) ([]run.Body, error) {
		if r.Finalized != nil || r.Cancelled != nil {
			return nil, nil
		}
		return []run.Body{note}, nil
	})
}
