package mcp

import (
	"encoding/json"
	"io"
	"unicode/utf8"

	"belay/internal/problem"
)

// The sizes of pages, in bytes.
const (
	maxTextBytes = 16 << 10
	maxListBytes = 6 << 10
)

// quotedSize is the size of s as a JSON string, which is how a message carries it.
func quotedSize(s string) int {
	quoted, _ := json.Marshal(s) // a string always encodes
	return len(quoted)
}

// clip shortens a text until it adds at most limit bytes to a reply, and marks the cut.
func clip(s string, limit int) string {
	if len(s) <= limit && quotedSize(encode(s)) <= limit {
		return s
	}
	for s = s[:min(len(s), limit)]; quotedSize(encode(s)) > limit; {
		s = s[:len(s)*7/8]
	}
	return string(wholeRunes([]byte(s))) + "…"
}

// wholeRunes drops a character that the end of b cuts in two.
func wholeRunes(b []byte) []byte {
	for i := len(b) - 1; i >= max(0, len(b)-utf8.UTFMax); i-- {
		if utf8.RuneStart(b[i]) {
			if !utf8.FullRune(b[i:]) {
				return b[:i]
			}
			break
		}
	}
	return b
}

// listPage gives, in short form, the items from offset on that fit in limit,
// and always at least one. next is 0 on the last page.
func listPage[T, Short any](items []T, offset uint, limit int, short func(T) Short) (page []Short, next int) {
	page = []Short{}
	for i := int(min(offset, uint(len(items)))); i < len(items); i++ {
		item := short(items[i])
		if limit -= quotedSize(encode(item)); limit < 0 && len(page) > 0 {
			return page, i
		}
		page = append(page, item)
	}
	return page, 0
}

// textPage is part of a document.
type textPage struct {
	text  string
	Next  int64 `json:"next_offset"` // 0 on the last page
	Total int64 `json:"total_bytes"`
}

// pageWriter keeps one page of what is written to it, so a document of any size takes no more memory.
type pageWriter struct {
	from, total int64
	kept        []byte
}

func (w *pageWriter) Write(p []byte) (int, error) {
	rest := p[min(int64(len(p)), max(0, w.from-w.total)):]
	w.kept = append(w.kept, rest[:min(len(rest), maxTextBytes-len(w.kept))]...)
	w.total += int64(len(p))
	return len(p), nil
}

// pageOf gives the page that starts offset bytes into a document or, if that is negative, before its end.
func pageOf(offset int64, write func(io.Writer) error) (textPage, error) {
	w := &pageWriter{from: max(0, offset)}
	if err := write(w); err != nil {
		return textPage{}, err
	}
	switch {
	case offset < 0:
		return pageOf(max(0, w.total+offset), write)
	case offset > w.total:
		return textPage{}, problem.New(problem.Usage, "offset %d is past the end, which is at %d", offset, w.total)
	case offset+int64(len(w.kept)) == w.total:
		return textPage{text: string(w.kept)}, nil
	}
	kept := wholeRunes(w.kept)
	return textPage{text: string(kept), Next: offset + int64(len(kept)), Total: w.total}, nil
}

func pageOfText(offset int64, document string) (textPage, error) {
	return pageOf(offset, func(w io.Writer) error {
		_, err := io.WriteString(w, document)
		return err
	})
}
