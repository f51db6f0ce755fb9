package run

import (
	"fmt"
	"path/filepath"
	"strings"

	"belay/internal/text"
)

// RunnerTerms say where a contract's checks may be sent, and whose results count.
type RunnerTerms struct {
	// Given is what --runners said, which outlasts a change of settings. It is nil if the settings decide.
	Given *bool `json:"given,omitempty"`

	Server    string   `json:"server,omitempty"`
	Namespace string   `json:"namespace,omitempty"`
	Queue     string   `json:"queue,omitempty"`
	Remote    string   `json:"remote,omitempty"`
	Keys      []string `json:"keys,omitempty"`
}

// InUse reports that checks may run on runners.
func (t RunnerTerms) InUse() bool { return t.Server != "" }

// Lines describes the terms for approval.
func (t RunnerTerms) Lines() []Line {
	if !t.InUse() {
		return nil
	}
	lines := []string{fmt.Sprintf("checks go to queue %s at %s", t.Queue, t.Server), "commits, with their history and your tags, are pushed to " + t.Remote}
	for _, key := range t.Keys {
		lines = append(lines, "trusts "+key)
	}
	return []Line{{Label: "Runners", Text: lines}}
}

// String describes the terms in one line.
func (t RunnerTerms) String() string {
	if !t.InUse() {
		return "none"
	}
	return fmt.Sprintf("queue %s/%s at %s, through %s, trusting %s", t.Namespace, t.Queue, t.Server, t.Remote, strings.Join(t.Keys, ", "))
}

// Runner is another machine that ran a check.
type Runner struct {
	Name     string `json:"name"`
	Platform string `json:"platform"` // such as linux/amd64
	Key      string `json:"key"`      // the fingerprint of the key that signed its result
}

// String names the runner and its platform.
func (r Runner) String() string {
	return fmt.Sprintf("runner %s (%s)", text.Clip(text.Line(r.Name), 64), text.Clip(text.Line(r.Platform), 32))
}

// LiveLogs is the directory, among a run's logs, with the output of checks that are under way on runners.
// Each file is STEP.RANDOM, and has a LogEntry on each line. It is no evidence, and goes when its check ends.
func LiveLogs(logs string) string { return filepath.Join(logs, "live") }
