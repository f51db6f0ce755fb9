package attempt

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"belay/internal/agent"
	"belay/internal/redact"
	"belay/internal/run"
)

// The limits of a turn's log.
const (
	maxEntry   = 1 << 20
	maxTurnLog = 64 << 20
)

// turnLog is the redacted record of one turn, as JSON Lines.
type turnLog struct {
	name, path string
	redactor   *redact.Redactor
	file       *os.File
	sum        hash.Hash
	size       int
	tools      int
	err        error
}

func newTurnLog(dir, agent string, redactor *redact.Redactor) *turnLog {
	name := run.NewLogName(agent, ".jsonl")
	return &turnLog{name: name, path: filepath.Join(dir, name), redactor: redactor, sum: sha256.New()}
}

// write logs an activity, and gives it back redacted and cut to size.
func (l *turnLog) write(a agent.Activity) agent.Activity {
	if a.Kind == agent.Command || a.Kind == agent.Edit || a.Kind == agent.Tool {
		l.tools++
	}
	a.Text = l.shorten(a.Text)
	if l.size > maxTurnLog && a.Kind != agent.Errored {
		return a
	}
	l.append(run.LogEntry{Time: time.Now().UTC(), Kind: a.Kind, Text: a.Text, Paths: a.Paths})
	if l.size > maxTurnLog && a.Kind != agent.Errored {
		l.append(run.LogEntry{Time: time.Now().UTC(), Kind: agent.Notice, Text: "[the log is cut here, at 64 MiB]"})
	}
	return a
}

// shorten keeps both ends of a long text, cut at line ends so that no secret is split.
func (l *turnLog) shorten(s string) string {
	if len(s) <= maxEntry {
		return l.redactor.String(s)
	}
	head, tail := s[:maxEntry/2], s[len(s)-maxEntry/2:]
	head = head[:max(0, strings.LastIndexAny(head, " \n"))]
	tail = tail[max(0, strings.IndexAny(tail, " \n")):]
	return fmt.Sprintf("%s\n[%d bytes cut here]%s", l.redactor.String(head), len(s)-len(head)-len(tail), l.redactor.String(tail))
}

func (l *turnLog) append(entry run.LogEntry) {
	if l.file == nil && l.err == nil {
		l.file, l.err = os.OpenFile(l.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	}
	if l.err == nil {
		l.size += len(entry.Text)
		l.err = json.NewEncoder(io.MultiWriter(l.file, l.sum)).Encode(entry)
	}
}

// close gives the log's digest, or "" if it could not all be written.
func (l *turnLog) close() (string, error) {
	if l.file != nil {
		l.err = errors.Join(l.err, l.file.Close())
	}
	if l.err != nil {
		return "", l.err
	}
	return hex.EncodeToString(l.sum.Sum(nil)), nil
}
