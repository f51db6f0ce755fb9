package prompt

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"belay/internal/text"
)

const (
	// MaxDiff is about the most of a diff that goes in a prompt. A reviewer reads the rest itself.
	MaxDiff = 200 << 10
	// minShare is the least of a file's diff that is worth quoting. With too many files for that, the last get none.
	minShare = 1 << 10
)

const fileHeader = "diff --git "

// DiffShares is a writer of git's patch that gives each file an equal share of MaxDiff. What a small
// file does not use goes to the larger ones. Its memory is bounded however large the files are.
type DiffShares struct {
	files   []fileDiff
	line    []byte // the start of the line that is being written
	lineLen int
	held    int // bytes in files
}

type fileDiff struct {
	path   string
	kept   []byte // whole lines, from the start
	size   int
	binary bool
}

// Write implements io.Writer.
func (d *DiffShares) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		d.line = append(d.line, part[:min(len(part), MaxDiff+1-len(d.line))]...)
		d.lineLen += len(part)
		if part[len(part)-1] == '\n' {
			d.endLine()
		}
	}
	return len(p), nil
}

func (d *DiffShares) endLine() {
	if header, ok := bytes.CutPrefix(d.line, []byte(fileHeader)); ok || len(d.files) == 0 {
		d.files = append(d.files, fileDiff{path: text.DiffHeaderPath(strings.TrimSuffix(string(header), "\n"))})
	}
	f := &d.files[len(d.files)-1]
	f.binary = f.binary || bytes.HasPrefix(d.line, []byte("Binary files "))
	if len(f.kept) == f.size && f.size+d.lineLen <= MaxDiff {
		f.kept, d.held = append(f.kept, d.line...), d.held+d.lineLen
	}
	f.size += d.lineLen
	d.line, d.lineLen = d.line[:0], 0
	if d.held > 16*MaxDiff {
		d.trim() // Further files can only make the shares smaller.
	}
}

// trim cuts each file to its share, at the end of a line.
func (d *DiffShares) trim() {
	sizes := make([]int, len(d.files))
	for i, f := range d.files {
		sizes[i] = len(f.kept)
	}
	slices.Sort(sizes)
	share, left := MaxDiff, MaxDiff
	for i, size := range sizes {
		if size > left/(len(sizes)-i) {
			share = max(minShare, left/(len(sizes)-i))
			break
		}
		left -= size
	}
	d.held = 0
	for i, f := range d.files {
		if room := min(share, MaxDiff-d.held); len(f.kept) > room {
			d.files[i].kept = bytes.Clone(f.kept[:bytes.LastIndexByte(f.kept[:room], '\n')+1])
		}
		d.held += len(d.files[i].kept)
	}
}

// Binary lists the files of which git showed no lines.
func (d *DiffShares) Binary() (paths []string) {
	for _, f := range d.files {
		if f.binary {
			paths = append(paths, f.path)
		}
	}
	return paths
}

// Quote gives the patch with a mark at each cut, and the files that it does not show in full.
func (d *DiffShares) Quote() (patch string, unshown []string) {
	d.trim()
	var out strings.Builder
	for _, f := range d.files {
		out.Write(f.kept)
		if cut := f.size - len(f.kept); cut > 0 && len(f.kept) > 0 {
			fmt.Fprintf(&out, "[belay cut the last %d bytes of this file's diff]\n", cut)
		}
		if f.binary || len(f.kept) < f.size {
			unshown = append(unshown, f.path)
		}
	}
	return strings.ToValidUTF8(out.String(), "\uFFFD"), slices.Compact(unshown)
}
