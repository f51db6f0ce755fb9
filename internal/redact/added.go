package redact

import (
	"bytes"
	"slices"
	"strings"

	"belay/internal/text"
)

// Added lists the paths where a diff in git's format seems to add a credential.
// One that the diff also removes or shows as context was there before.
func (r *Redactor) Added(diff []byte) []string {
	if r == nil {
		return nil
	}
	files := splitDiff(diff)
	old := map[string]bool{}
	for _, file := range files {
		for _, secret := range r.credentials(file.before.String()) {
			old[secret] = true
		}
	}
	var paths []string
	for _, file := range files {
		if slices.ContainsFunc(r.credentials(file.added.String()), func(secret string) bool { return !old[secret] }) {
			paths = append(paths, file.path)
		}
	}
	return paths
}

func (r *Redactor) credentials(s string) []string {
	var found []string
	for _, sp := range r.scan(s) {
		if sp.kind == likely {
			found = append(found, s[sp.start:sp.end])
		}
	}
	return found
}

type fileDiff struct {
	path          string
	before, added strings.Builder
}

func splitDiff(diff []byte) []*fileDiff {
	var files []*fileDiff
	inHunk := false // there, "+++ x" is an added line
	for line := range bytes.Lines(diff) {
		switch {
		case bytes.HasPrefix(line, []byte("diff ")):
			inHunk = false
		case !inHunk && bytes.HasPrefix(line, []byte("+++ ")):
			files = append(files, &fileDiff{path: diffPath(string(line[len("+++ "):]))})
		case !inHunk:
			inHunk = line[0] == '@' && len(files) > 0
		case line[0] == '+':
			files[len(files)-1].added.Write(line[1:])
		case line[0] == '-', line[0] == ' ':
			files[len(files)-1].before.Write(line[1:])
		}
	}
	return files
}

// diffPath undoes git's quoting, and the tab that it puts after a name with a space.
func diffPath(name string) string {
	return strings.TrimPrefix(text.DiffPath(strings.TrimRight(name, "\t\n")), "b/")
}

// HoldsCredential tells whether a text seems to have a credential, by the same rule as Added.
func (r *Redactor) HoldsCredential(s string) bool { return r != nil && len(r.credentials(s)) > 0 }
