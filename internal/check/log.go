package check

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"

	"belay/internal/problem"
)

// A log keeps this much of the start and the end of a command's output.
const (
	logHead = 4 << 20
	logTail = 1 << 20
)

// logFile stores a command's output. Its start is written at once, so that it can be followed.
type logFile struct {
	file     *os.File // nil if nothing is stored
	sum      hash.Hash
	size     int64 // of all output, kept or not
	tail     window
	excerpt  excerpt // of all output
	filtered excerpt // of what filter lets through
	filter   passFilter
	midLine  bool
	err      error // the first failed write
}

func createLog(path string) (*logFile, error) {
	l := &logFile{sum: sha256.New(), tail: window{size: logTail}, excerpt: newExcerpt(), filtered: newExcerpt()}
	l.filter.sink = l.filtered.add
	if path == "" {
		return l, nil
	}
	err := os.MkdirAll(filepath.Dir(path), 0o700)
	if err == nil {
		l.file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	}
	return l, logProblem(err)
}

func logProblem(err error) error {
	if err == nil {
		return nil
	}
	return problem.New(problem.Broken, "cannot save a command's output: %w", err).Then("belay doctor")
}

func (l *logFile) Write(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, l.err
	}
	head := min(int64(len(p)), max(0, logHead-l.size))
	l.store(p[:head])
	l.tail.add(p[head:])
	l.excerpt.add(p)
	l.filter.add(p)
	l.size += int64(len(p))
	l.midLine = p[len(p)-1] != '\n'
	return len(p), l.err
}

func (l *logFile) store(p []byte) {
	l.sum.Write(p)
	if l.file != nil && l.err == nil && len(p) > 0 {
		_, l.err = l.file.Write(p)
	}
}

// note adds a line of belay's own. Close reports a failure.
func (l *logFile) note(message string) {
	if l.midLine {
		_, _ = io.WriteString(l, "\n")
	}
	l.filter.end()
	_, _ = io.WriteString(l, "[belay: "+message+"]\n")
}

func (l *logFile) Close() error {
	tail := l.tail.bytes()
	if cut := l.size - logHead - int64(len(tail)); cut > 0 {
		l.store([]byte("\n" + cutNote(cut)))
	}
	l.store(tail)
	if l.file != nil {
		if err := l.file.Close(); l.err == nil {
			l.err = err
		}
	}
	return logProblem(l.err)
}

// quote gives a few KB of the output. That of a failed command leaves out the tests that passed.
func (l *logFile) quote(passed bool) string {
	if passed {
		return l.excerpt.String()
	}
	l.filter.end()
	return l.filtered.String()
}

func (l *logFile) digest() string { return hex.EncodeToString(l.sum.Sum(nil)) }

func cutNote(n int64) string { return fmt.Sprintf("[belay: %d bytes of output cut here]\n", n) }

// window keeps the last bytes that it was given.
type window struct {
	size int
	data []byte
}

func (w *window) add(p []byte) {
	if len(w.data) >= 2*w.size {
		w.data = append(w.data[:0], w.bytes()...)
	}
	w.data = append(w.data, p[max(0, len(p)-w.size):]...)
}

func (w *window) bytes() []byte { return w.data[max(0, len(w.data)-w.size):] }
