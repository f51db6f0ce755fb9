package inspect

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

	"belay/internal/agent"
	"belay/internal/ctxutil"
	"belay/internal/run"
	"belay/internal/runstore"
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
	run.LogEntry
}

// Logs gives each entry that a query asks for, oldest turn first.
func (in *Inspector) Logs(ctx context.Context, r *run.Run, q LogQuery, each func(LogLine) error) error {
	if q.Agent != "" && r.Step(q.Agent) == nil && (!q.Follow || !r.Live) {
		if _, err := r.FindAgent(q.Agent); err != nil {
			return err
		}
	}
	if q.Step != "" {
		if _, err := r.FindStep(q.Step); err != nil {
			return err
		}
	}
	type cursor struct {
		run.LogSource
		offset int64
	}
	var open []cursor
	live := map[string]int64{}
	for seen := 0; ; {
		for _, event := range r.Events[seen:] {
			for _, source := range event.Logs() {
				if (q.Agent == "" || q.Agent == source.Owner) && (q.Step == "" || q.Step == source.Step) {
					open = append(open, cursor{LogSource: source})
				}
			}
		}
		seen = len(r.Events)
		growing := open[:0]
		for _, c := range open {
			var err error
			if c.offset, err = in.readLog(r, c.LogSource, c.offset, each); err != nil {
				return err
			}
			if a := r.Agent(c.Owner); c.Check == nil && a.Turn().Outcome == "" && a.Turn().Log.File == c.Log.File {
				growing = append(growing, c)
			}
		}
		if err := in.readLive(r, q, live, each); err != nil {
			return err
		}
		open = growing
		if !q.Follow || !r.Live {
			return nil
		}
		if err := errors.Join(ctxutil.Sleep(ctx, runstore.PollEvery), in.Store.Refresh(r)); err != nil {
			return err
		}
	}
}

// readLog gives the whole entries after offset, and where they end. A log that was cleaned away is empty.
func (in *Inspector) readLog(r *run.Run, source run.LogSource, offset int64, each func(LogLine) error) (int64, error) {
	file, err := os.Open(filepath.Join(in.Store.LogDir(r.ID), filepath.Base(source.Log.File)))
	if errors.Is(err, fs.ErrNotExist) {
		return offset, nil
	}
	if err != nil {
		return offset, err
	}
	defer file.Close()
	if c := source.Check; c != nil {
		output, err := io.ReadAll(file)
		title := c.Command + " passed"
		if !c.Passed {
			title = c.Fault()
		}
		title += ", on tree " + c.Tree.Short()
		return 0, errors.Join(err, each(LogLine{source.Owner, run.LogEntry{Time: source.Time, Kind: agent.Checking, Text: title}}),
			each(LogLine{source.Owner, run.LogEntry{Time: source.Time, Kind: agent.Output, Text: string(output)}}))
	}
	lines := bufio.NewReader(io.NewSectionReader(file, offset, 1<<62))
	verify := sync.OnceValue(func() error { return in.Store.VerifyLogs(r) })
	for {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return offset, nil
		}
		entry := LogLine{Agent: source.Owner}
		if err == nil && json.Unmarshal(line, &entry.LogEntry) != nil {
			// It is shown as it is only if a repair has accepted it, or a crash left its log with no digest.
			entry.LogEntry, err = run.LogEntry{Time: r.Updated, Kind: agent.Notice, Text: "[not written by belay] " + string(line)}, verify()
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
