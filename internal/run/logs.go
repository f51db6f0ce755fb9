package run

import (
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"belay/internal/agent"
	"belay/internal/text"
)

// Log is a file of captured output, named from the run's log directory.
type Log struct {
	File   string `json:"file"`
	SHA256 string `json:"sha256,omitempty"`
}

// NewLogName is a name that no log has yet.
func NewLogName(prefix, extension string) string {
	return text.Slug(prefix, 60) + "-" + strings.ToLower(rand.Text()[:10]) + extension
}

// LogEntry is one line of a turn's log.
type LogEntry struct {
	Time  time.Time          `json:"time"`
	Kind  agent.ActivityKind `json:"kind"`
	Text  string             `json:"text,omitempty"`
	Paths []string           `json:"paths,omitempty"`
}

// LogSource is one log file of a run, and what it is the log of.
type LogSource struct {
	Owner, Step string
	Log         Log
	Check       *CheckResult // nil for a turn
	Time        time.Time
}

// Logs lists the files that an event starts or completes.
func (e Event) Logs() []LogSource {
	var step string
	var results Results
	switch b := e.Body.(type) {
	case *TurnStarted:
		return []LogSource{{Owner: b.Agent, Step: b.Step, Log: Log{File: b.Log}}}
	case *Checked:
		step, results = b.Step, slices.Concat(b.Results, b.OnBase)
		if b.Proof != nil {
			results = append(results, b.Proof.Results...)
		}
	case *Combined:
		step, results = b.Step, b.Results
	case *Merged:
		step, results = FinalID, b.Results
	}
	var sources []LogSource
	for i, c := range results {
		if !c.Reused && c.Log.File != "" {
			sources = append(sources, LogSource{Owner: step, Step: step, Log: c.Log, Check: &results[i], Time: e.Time})
		}
	}
	return sources
}
