package check

import (
	"bytes"
	"strings"
)

const (
	excerptFailure = 3 << 10
	excerptEnd     = 5 << 10
	// lead is how much is kept before the first sign of failure: go test -v prints the reason first.
	lead = 512
)

// excerpt is what a repair needs of a command's output: the end, and the first
// failure, which the passing tests after it often push far from the end.
type excerpt struct {
	size    int64
	end     window
	failure []byte
	at      int64 // where failure starts in the output
}

func newExcerpt() excerpt { return excerpt{end: window{size: excerptEnd}} }

func (e *excerpt) add(p []byte) {
	if e.failure != nil {
		e.failure = append(e.failure, p[:min(len(p), excerptFailure-len(e.failure))]...)
	} else {
		before := e.end.bytes()
		before = before[max(0, len(before)-lead):]
		e.search(append(before[:len(before):len(before)], p...), e.size-int64(len(before)))
	}
	e.end.add(p)
	e.size += int64(len(p))
}

// search looks for the first failure in output, which starts at offset.
func (e *excerpt) search(output []byte, offset int64) {
	first := len(output)
	for _, sign := range []string{"FAIL", "ERROR", "not ok ", "panic: ", "Traceback ", "error: ", "error[", "error TS", "Error: ", "✖ "} {
		if i := bytes.Index(output[:first], []byte(sign)); i >= 0 {
			first = i
		}
	}
	if first == len(output) {
		return
	}
	from := max(0, first-lead)
	if offset+int64(from) > 0 {
		from += bytes.IndexByte(output[from:first], '\n') + 1
	}
	e.failure, e.at = bytes.Clone(output[from:min(len(output), from+excerptFailure)]), offset+int64(from)
}

func (e *excerpt) String() string {
	end := e.end.bytes()
	endAt := e.size - int64(len(end))
	failure := e.failure[:min(int64(len(e.failure)), max(0, endAt-e.at))]
	var b strings.Builder
	var shown int64
	if len(failure) > 0 {
		if e.at > 0 {
			b.WriteString(cutNote(e.at))
		}
		b.Write(failure)
		shown = e.at + int64(len(failure))
	}
	if shown < endAt {
		if len(failure) > 0 {
			b.WriteByte('\n')
		}
		partial := bytes.IndexByte(end[:lead], '\n') + 1
		end = end[partial:]
		b.WriteString(cutNote(endAt + int64(partial) - shown))
	}
	b.Write(end)
	return strings.ToValidUTF8(b.String(), "\uFFFD")
}
