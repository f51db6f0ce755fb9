package check

import (
	"bytes"
	"io"

	"github.com/charmbracelet/x/ansi"
)

// maxColouredLine bounds how much of an unfinished line is held back.
const maxColouredLine = 64 << 10

// plainWriter strips colours and other escape sequences. It holds back the
// unfinished end of a line that has one, since a sequence may span two writes.
type plainWriter struct {
	w    io.Writer
	held []byte
}

func (p *plainWriter) Write(data []byte) (int, error) {
	if len(p.held) == 0 && bytes.IndexByte(data, ansi.ESC) < 0 {
		return p.w.Write(data)
	}
	p.held = append(p.held, data...)
	end := bytes.LastIndexByte(p.held, '\n') + 1
	if len(p.held)-end > maxColouredLine {
		end = len(p.held)
	}
	return len(data), p.flush(end)
}

// flush writes the first n held bytes. Each line is stripped by itself, so that
// a sequence that never ends cannot swallow the rest of the output.
func (p *plainWriter) flush(n int) error {
	var plain bytes.Buffer
	for line := range bytes.Lines(p.held[:n]) {
		text, ended := bytes.CutSuffix(line, []byte("\n"))
		plain.WriteString(ansi.Strip(string(text)))
		if ended {
			plain.WriteByte('\n')
		}
	}
	p.held = append(p.held[:0], p.held[n:]...)
	_, err := p.w.Write(plain.Bytes())
	return err
}

func (p *plainWriter) Close() error { return p.flush(len(p.held)) }
