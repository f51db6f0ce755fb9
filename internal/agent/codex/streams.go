package codex

import (
	"bytes"
	"fmt"
	"strings"

	"belay/internal/text"
)

const (
	maxLine  = 256 << 20 // of one message from Codex
	tailSize = 1 << 10
)

// lineWriter hands on each line that is written to it. A line is valid only
// during the call, and a long one's memory is released after it.
type lineWriter struct {
	limit    int
	handle   func(line []byte)
	overflow func(error)

	parts [][]byte
	size  int
}

func (w *lineWriter) Write(p []byte) (int, error) {
	for line := range bytes.Lines(p) {
		if w.size += len(line); w.size > w.limit {
			err := fmt.Errorf("it sent a message of more than %d MiB", w.limit>>20)
			w.overflow(err)
			return 0, err
		}
		if line[len(line)-1] != '\n' {
			w.parts = append(w.parts, bytes.Clone(line))
			continue
		}
		if w.parts != nil {
			line = bytes.Join(append(w.parts, line), nil)
		}
		w.parts, w.size = nil, 0
		w.handle(line)
	}
	return len(p), nil
}

// tail keeps the end of what is written to it.
type tail struct{ data []byte }

func (t *tail) Write(p []byte) (int, error) {
	t.data = append(t.data, p...)
	t.data = t.data[max(0, len(t.data)-tailSize):]
	return len(p), nil
}

func (t *tail) String() string { return text.Line(strings.Join(strings.Fields(string(t.data)), " ")) }
