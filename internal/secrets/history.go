package secrets

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"belay/internal/git"
	"belay/internal/redact"
)

// maxPatchBytes bounds the patch of one commit, which is held in memory while it is searched.
const maxPatchBytes = 32 << 20

// ErrTooLarge says that some commit was not searched.
var ErrTooLarge = errors.New("a commit is too large to search for credentials")

// InCommits names the files and messages to which one of the commits seems to add a credential, even if
// a later one removes it. With ErrTooLarge it still gives what it found in the other commits.
func InCommits(ctx context.Context, repo *git.Repo, redactor *redact.Redactor, commits []git.RangeCommit) ([]string, error) {
	search := &patchSearch{redactor: redactor, headers: map[string]bool{}}
	for _, c := range commits {
		search.headers[string(c.ID)+"\n"] = true
		if redactor.HoldsCredential(c.Message) {
			search.found = append(search.found, "the message of "+c.ID.Short())
		}
	}
	if err := repo.RangePatches(ctx, commits, search); err != nil {
		return nil, fmt.Errorf("cannot read the branch's commits: %w", err)
	}
	search.endPatch()
	slices.Sort(search.found)
	return slices.Compact(search.found), search.skipped
}

// patchSearch searches each commit's patch alone, since a credential that a patch removes counts as an old one.
type patchSearch struct {
	redactor *redact.Redactor
	headers  map[string]bool // the lines that start a patch; a file's lines have a prefix, so none can pass for one

	patch     []byte
	lineStart int // of the last line of patch, which may be unfinished

	found   []string
	skipped error
}

func (s *patchSearch) Write(p []byte) (int, error) {
	const longestHeader = 65
	for piece := range bytes.Lines(p) {
		// Past the limit only the start of each line is kept, which is enough to notice the next patch.
		if len(s.patch) <= maxPatchBytes || len(s.patch)-s.lineStart < longestHeader {
			s.patch = append(s.patch, piece...)
		}
		switch {
		case piece[len(piece)-1] != '\n':
		case s.headers[string(s.patch[s.lineStart:])]:
			s.patch = s.patch[:s.lineStart]
			s.endPatch()
		case s.lineStart > maxPatchBytes:
			s.patch = s.patch[:s.lineStart]
		default:
			s.lineStart = len(s.patch)
		}
	}
	return len(p), nil
}

func (s *patchSearch) endPatch() {
	if len(s.patch) > maxPatchBytes {
		s.skipped = ErrTooLarge
	} else {
		s.found = append(s.found, s.redactor.Added(s.patch)...)
	}
	s.patch, s.lineStart = s.patch[:0], 0
}
