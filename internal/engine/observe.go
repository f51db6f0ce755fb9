package engine

import (
	"errors"
	"os"

	"belay/internal/journal"
	"belay/internal/run"
	"belay/internal/text"
)

// Supervised reports that one of belay's own agents started this process, which
// then gets no tools and records nothing.
func Supervised() bool { return os.Getenv("BELAY_AGENT") != "" }

// NoteSubagent records, in the latest run if that is unfinished, that Codex
// started or stopped a sub-agent of its own. A note changes no state, so it is
// evidence for no gate.
func (e *Engine) NoteSubagent(id, kind string, started bool) error {
	l, err := e.replay("")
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
	return l.decide(false, func(r *run.Run) ([]run.Body, error) {
		if r.Finalized != nil || r.Cancelled != nil {
			return nil, nil
		}
		return []run.Body{note}, nil
	})
}
