package redact

import (
	"bytes"
	"io"
)

// batch is how much of an unfinished line is held before some of it is passed on.
const batch = 8 * maxSecret

// Writer redacts a stream in bounded memory. It holds back an unfinished line or
// private key until Close, which does not close w.
func (r *Redactor) Writer(w io.Writer) io.WriteCloser {
	if r == nil {
		return passThrough{w}
	}
	var out []byte
	return &stream{redactor: r, pass: func(s string, spans []span, from, to int) (int, error) {
		out, to = rewrite(out[:0], s, spans, from, to)
		_, err := w.Write(out)
		return to, err
	}}
}

type passThrough struct{ io.Writer }

func (passThrough) Close() error { return nil }

// stream scans text in pieces, so that no credential is missed for lying across two.
type stream struct {
	redactor *Redactor
	// pass takes s[from:to] or more, and says how far it came.
	pass   func(s string, spans []span, from, to int) (int, error)
	held   []byte
	passed int // this much of held is only context for the rest
}

func (s *stream) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		piece := rest[:min(len(rest), batch)]
		rest = rest[len(piece):]
		s.held = append(s.held, piece...)
		settled := 0
		if len(s.held) >= batch {
			settled = len(s.held) - maxSecret
		}
		if i := bytes.LastIndexByte(piece, '\n'); i >= 0 {
			settled = max(settled, beforeOpenKey(s.held[:len(s.held)-len(piece)+i+1]))
		}
		if err := s.flush(settled); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

func (s *stream) Close() error { return s.flush(len(s.held)) }

// beforeOpenKey gives the length of lines, less a PEM block that has not ended yet.
func beforeOpenKey(lines []byte) int {
	from := max(0, len(lines)-maxSecret)
	if !bytes.Contains(lines[from:], []byte(pemBegin)) {
		return len(lines)
	}
	begin := from + bytes.LastIndex(lines[from:], []byte(pemBegin))
	if bytes.Contains(lines[begin:], []byte(pemEnd)) {
		return len(lines)
	}
	return begin
}

func (s *stream) flush(to int) error {
	if to <= s.passed {
		return nil
	}
	held := string(s.held)
	to, err := s.pass(held, s.redactor.scan(held), s.passed, to)
	s.passed = min(to, maxContext)
	if held[to-1] == '\n' {
		s.passed = 0
	}
	s.held = append(s.held[:0], held[to-s.passed:]...)
	return err
}
