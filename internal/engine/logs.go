package engine

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"belay/internal/agent"
	"belay/internal/run"
	"belay/internal/text"
)

// LogQuery chooses logs. With neither an agent nor a step, it is all of them.
type LogQuery struct {
	Agent  string // a worker's logs include its step's checks
	Step   string
	Follow bool // go on until no process drives the run
}

// LogLine is an entry, and whose it is.
type LogLine struct {
	Agent string `json:"agent"`
	LogEntry
}

// logSource is one log file of a run.
type logSource struct {
	owner, step string
	log         run.Log
	check       *run.CheckResult // nil for a turn
	time        time.Time
}

// logsIn lists the files that an event starts or completes.
func logsIn(e run.Event) []logSource {
	var step string
	var results run.Results
	switch b := e.Body.(type) {
	case *run.TurnStarted:
		return []logSource{{owner: b.Agent, step: b.Step, log: run.Log{File: b.Log}}}
	case *run.Checked:
		step, results = b.Step, append(append(results, b.Results...), b.OnBase...)
		if b.Proof != nil {
			results = append(results, b.Proof.Results...)
		}
	case *run.Combined:
		step, results = b.Step, b.Results
	case *run.Merged:
		step, results = run.FinalID, b.Results
	}
	var sources []logSource
	for i, c := range results {
		if !c.Reused && c.Log.File != "" {
			sources = append(sources, logSource{owner: step, step: step, log: c.Log, check: &results[i], time: e.Time})
		}
	}
	return sources
}

// Logs gives each entry that a query asks for, oldest turn first.
func (e *Engine) Logs(ctx context.Context, r *run.Run, q LogQuery, each func(LogLine) error) error {
	if q.Agent != "" && r.Step(q.Agent) == nil && (!q.Follow || !r.Live) {
		if _, err := findAgent(r, q.Agent); err != nil {
			return err
		}
	}
	if q.Step != "" {
		if _, err := findStep(r, q.Step); err != nil {
			return err
		}
	}
	type cursor struct {
		logSource
		offset int64
	}
	var open []cursor
	for seen := 0; ; {
		for _, event := range r.Events[seen:] {
			for _, source := range logsIn(event) {
				if (q.Agent == "" || q.Agent == source.owner) && (q.Step == "" || q.Step == source.step) {
					open = append(open, cursor{logSource: source})
				}
			}
		}
		seen = len(r.Events)
		growing := open[:0]
		for _, c := range open {
			var err error
			if c.offset, err = e.readLog(r, c.logSource, c.offset, each); err != nil {
				return err
			}
			if a := r.Agent(c.owner); c.check == nil && a.Turn().Outcome == "" && a.Turn().Log.File == c.log.File {
				growing = append(growing, c)
			}
		}
		if open = growing; !q.Follow || !r.Live {
			return nil
		}
		if err := errors.Join(sleep(ctx, pollEvery), e.Refresh(r)); err != nil {
			return err
		}
	}
}

// readLog gives the whole entries after offset, and where they end. A log that was cleaned away is empty.
func (e *Engine) readLog(r *run.Run, source logSource, offset int64, each func(LogLine) error) (int64, error) {
	file, err := os.Open(filepath.Join(e.logDir(r.ID), filepath.Base(source.log.File)))
	if errors.Is(err, fs.ErrNotExist) {
		return offset, nil
	}
	if err != nil {
		return offset, err
	}
	defer file.Close()
	if c := source.check; c != nil {
		output, err := io.ReadAll(file)
		title := c.Command + " passed"
		if !c.Passed {
			title = c.Fault()
		}
		title += ", on tree " + text.Short(c.Tree)
		return 0, errors.Join(err, each(LogLine{source.owner, LogEntry{Time: source.time, Kind: Checking, Text: title}}),
			each(LogLine{source.owner, LogEntry{Time: source.time, Kind: agent.Output, Text: string(output)}}))
	}
	lines := bufio.NewReader(io.NewSectionReader(file, offset, 1<<62))
	verify := sync.OnceValue(func() error { return e.VerifyLogs(r) })
	for {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return offset, nil
		}
		entry := LogLine{Agent: source.owner}
		if err == nil && json.Unmarshal(line, &entry.LogEntry) != nil {
			// It is shown as it is only if a repair has accepted it, or a crash left its log with no digest.
			entry.LogEntry, err = LogEntry{Time: r.Updated, Kind: agent.Notice, Text: "[not written by belay] " + string(line)}, verify()
		}
		if err != nil {
			return offset, err
		}
		if err := each(entry); err != nil {
			return offset, err
		}
		offset += int64(len(line))
	}
}
