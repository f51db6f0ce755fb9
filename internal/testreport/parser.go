package testreport

import (
	"bytes"
	"slices"
	"strings"
)

const (
	maxLine     = 16 << 10 // the rest of a longer line is ignored
	maxChunk    = 64 << 10
	maxPrefixes = 1000
)

// line is a line of output. text has no surrounding spaces, and is not empty.
type line struct {
	text   string
	indent int
}

// format reads one runner's lines, and ignores all others.
type format interface {
	// read reports whether the line was certainly this runner's, so that no other format need see it.
	read(l line) bool
	// end is called when the output ends.
	end()
}

// Parser reads results from a check's output, which must have no colours. It is not safe for concurrent use.
type Parser struct {
	collector *collector
	partial   []byte
	streams   [][]format     // the first reads lines with no prefix
	prefixes  map[string]int // to an index of streams
}

// NewParser makes a parser for a check that runs in root. Paths under root are made relative to it.
func NewParser(root string) *Parser {
	p := &Parser{collector: newCollector(root), prefixes: map[string]int{}}
	p.addStream("", "")
	return p
}

func (p *Parser) addStream(dir, task string) {
	b := func(r Runner) batch { return batch{collector: p.collector, runner: r, dir: dir, task: task} }
	p.streams = append(p.streams, []format{
		&goFormat{batch: b(Go)}, &cargoFormat{batch: b(Cargo)}, &tapFormat{tree: tree{batch: b(TAP)}},
		&pytestFormat{batch: b(Pytest)}, &unittestFormat{batch: b(Unittest)}, &vitestFormat{batch: b(Vitest)},
		&jestFormat{batch: b(Jest)}, &nodeFormat{tree: tree{batch: b(Node)}}, &mochaFormat{batch: b(Mocha)},
	})
}

// Write takes the next part of the output. It never fails.
func (p *Parser) Write(data []byte) (int, error) {
	for chunk := range slices.Chunk(data, maxChunk) {
		if first := bytes.IndexByte(chunk, '\n'); first >= 0 {
			last := bytes.LastIndexByte(chunk, '\n')
			p.hold(chunk[:first])
			p.flush()
			for raw := range strings.Lines(string(chunk[first+1 : last+1])) {
				p.route(raw[:min(len(raw), maxLine)])
			}
			chunk = chunk[last+1:]
		}
		p.hold(chunk)
	}
	return len(data), nil
}

func (p *Parser) hold(part []byte) {
	p.partial = append(p.partial, part[:min(len(part), maxLine-len(p.partial))]...)
}

func (p *Parser) flush() {
	p.route(string(p.partial))
	p.partial = p.partial[:0]
}

// Report ends the output and gives its results. Nothing may be written afterwards.
func (p *Parser) Report() Report {
	p.flush()
	for _, stream := range p.streams {
		for _, f := range stream {
			f.end()
		}
	}
	return p.collector.report
}

func (p *Parser) route(raw string) {
	stream, raw := p.cutPrefix(raw)
	start, end := 0, len(raw)
	for end > 0 && (raw[end-1] == '\n' || raw[end-1] == '\r' || raw[end-1] == ' ') {
		end--
	}
	for start < end && raw[start] == ' ' {
		start++
	}
	if start == end {
		return
	}
	for _, f := range p.streams[stream] {
		if f.read(line{raw[start:end], start}) {
			return
		}
	}
}
