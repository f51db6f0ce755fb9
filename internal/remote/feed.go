package remote

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"belay/internal/agent"
	"belay/internal/cleanroom"
	"belay/internal/run"
	"belay/internal/text"
)

// A Feed holds about this much output, for this long. The logs of the result have all of it.
const (
	feedSize = 64 << 10
	feedAge  = 15 * time.Second
)

// Feed is the latest that a runner has done on a job. It is not signed, and is only ever shown.
type Feed struct {
	Try     string         `json:"try"` // differs each time that a runner takes the job
	Runner  string         `json:"runner"`
	First   int            `json:"first"` // how many entries came before these
	Entries []run.LogEntry `json:"entries,omitempty"`
}

// follower makes a Feed from the commands that start and the logs that they write.
type follower struct {
	dir string

	mu   sync.Mutex
	feed Feed
	size int
	read map[string]int64 // by log
}

func newFollower(runner, dir string) *follower {
	return &follower{dir: dir, feed: Feed{Try: newID(), Runner: runner}, read: map[string]int64{}}
}

func (f *follower) started(p cleanroom.Progress) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.readLogs() // The last command's output comes before this one's start.
	a := p.Activity()
	f.add(a.Kind, text.Clip(a.Text, feedSize/8))
}

func (f *follower) latest() Feed {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.readLogs()
	f.trim()
	feed := f.feed
	feed.Entries = slices.Clone(feed.Entries)
	return feed
}

func (f *follower) add(kind agent.ActivityKind, words string) {
	f.feed.Entries = append(f.feed.Entries, run.LogEntry{Time: time.Now(), Kind: kind, Text: words})
	f.size += len(words) + entryOverhead
}

// entryOverhead is about what JSON adds to an entry's text.
const entryOverhead = 80

func (f *follower) trim() {
	for e := &f.feed; len(e.Entries) > 0 && (f.size > feedSize || time.Since(e.Entries[0].Time) > feedAge); e.First++ {
		f.size -= len(e.Entries[0].Text) + entryOverhead
		e.Entries = e.Entries[1:]
	}
}

// readLogs adds the whole lines that are new. A log that cannot be read here is reported with the result.
func (f *follower) readLogs() {
	entries, _ := os.ReadDir(f.dir)
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || info.Size() <= f.read[entry.Name()] {
			continue
		}
		file, err := os.Open(filepath.Join(f.dir, entry.Name()))
		if err != nil {
			continue
		}
		from := max(f.read[entry.Name()], info.Size()-feedSize/2)
		data, _ := io.ReadAll(io.NewSectionReader(file, from, info.Size()-from))
		_ = file.Close()
		if end := bytes.LastIndexByte(data, '\n') + 1; end > 0 {
			if from > f.read[entry.Name()] {
				f.add(agent.Notice, skippedOutput)
			}
			f.add(agent.Output, string(data[:end]))
			f.read[entry.Name()] = from + int64(end)
		}
	}
}

const skippedOutput = "some output is left out here, and will be in the check's log"

// liveLog shows each entry of a job's feeds once, and keeps it where `belay logs` looks.
type liveLog struct {
	dir, step string
	observe   func(step string, a agent.Activity)

	file *os.File
	try  string
	next int
}

func (l *liveLog) add(feed Feed) {
	runner := text.Clip(text.Line(feed.Runner), 64)
	if feed.Try != l.try {
		if l.next > 0 {
			l.notice("a runner was lost, and " + runner + " starts the checks again")
		}
		l.try, l.next = feed.Try, 0
	}
	if feed.First > l.next {
		l.write(run.LogEntry{Time: time.Now(), Kind: agent.Notice, Text: skippedOutput})
	}
	for i, entry := range feed.Entries {
		if feed.First+i < l.next {
			continue
		}
		switch entry.Kind {
		case agent.Checking, agent.SettingUp:
			entry.Text = "(on " + runner + ") " + entry.Text
			l.observe(l.step, agent.Activity{Kind: entry.Kind, Text: entry.Text})
		case agent.Notice:
		default:
			entry.Kind = agent.Output // A feed cannot pass for an agent's words.
		}
		l.write(run.LogEntry{Time: entry.Time, Kind: entry.Kind, Text: entry.Text})
	}
	l.next = max(l.next, feed.First+len(feed.Entries))
}

func (l *liveLog) notice(words string) {
	l.observe(l.step, agent.Activity{Kind: agent.Notice, Text: words})
	l.write(run.LogEntry{Time: time.Now(), Kind: agent.Notice, Text: words})
}

// write drops an entry that it cannot store, since the check's own log will have it.
func (l *liveLog) write(entry run.LogEntry) {
	if l.file == nil && os.MkdirAll(l.dir, 0o700) == nil {
		l.file, _ = os.CreateTemp(l.dir, l.step+".*")
	}
	if l.file != nil {
		_ = json.NewEncoder(l.file).Encode(entry)
	}
}

func (l *liveLog) remove() {
	if l.file != nil {
		_ = l.file.Close()
		_ = os.Remove(l.file.Name())
	}
}
