package receipt

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	"belay/internal/git"
	"belay/internal/redact"
	"belay/internal/text"
)

// How much of a patch a page shows.
const (
	patchBytes = 4 << 20
	fileLines  = 2000
	lineRunes  = 1000
)

// Patch is the change from a statement's base to its subject.
type Patch struct {
	Files []FilePatch
	Note  string // why it is incomplete
}

// FilePatch is one file's part of a patch.
type FilePatch struct {
	Path  string
	Lines []PatchLine
	Cut   int // lines that are left out
}

// PatchLine is a line, and whether it is added, removed, a hunk's header or context.
type PatchLine struct{ Kind, Text string }

// Patch reads the whole change from repo, redacted, with two git processes.
func (s Statement) Patch(ctx context.Context, repo *git.Repo, redactor *redact.Redactor) (Patch, error) {
	from, to := s.Predicate.Base, s.Code().Commit
	if from == to {
		return Patch{}, nil
	}
	found, err := repo.ReadObjects(ctx, string(from), string(to))
	if err != nil || found[0] == nil || found[1] == nil {
		return Patch{Note: "This repository no longer has the run's commits, so there is no diff to show."}, err
	}
	var kept prefixBuffer
	w := redactor.Writer(&kept)
	if err := errors.Join(repo.Diff(ctx, git.DiffRequest{From: from, To: to}, w), w.Close()); err != nil {
		return Patch{}, fmt.Errorf("cannot read the run's diff: %w", err)
	}
	patch := parsePatch(string(kept.data))
	if kept.cut {
		patch.Note = "The diff is cut at 4 MiB. For all of it: git diff " + from.Short() + " " + to.Short()
	}
	return patch, nil
}

// prefixBuffer keeps the first whole lines of a stream.
type prefixBuffer struct {
	data []byte
	cut  bool
}

func (b *prefixBuffer) Write(p []byte) (int, error) {
	if !b.cut {
		b.data = append(b.data, p...)
		b.cut = len(b.data) > patchBytes
		if b.cut {
			b.data = b.data[:bytes.LastIndexByte(b.data[:patchBytes], '\n')+1]
		}
	}
	return len(p), nil
}

func parsePatch(diff string) Patch {
	var patch Patch
	inHunks := false
	for line := range strings.Lines(diff) {
		line = strings.TrimRight(line, "\r\n")
		if names, starts := strings.CutPrefix(line, "diff --git "); starts {
			patch.Files, inHunks = append(patch.Files, FilePatch{Path: text.DiffHeaderPath(names)}), false
			continue
		}
		if len(patch.Files) == 0 || line == "" {
			continue
		}
		kind := ""
		switch {
		case line[0] == '@':
			kind, inHunks = "hunk", true
		case !inHunks && (line[0] == '+' || line[0] == '-' || strings.HasPrefix(line, "index ")):
			continue
		case !inHunks:
			kind = "hunk" // a mode, or a binary file
		case line[0] == '+':
			kind = "added"
		case line[0] == '-':
			kind = "removed"
		}
		if f := &patch.Files[len(patch.Files)-1]; len(f.Lines) < fileLines {
			f.Lines = append(f.Lines, PatchLine{kind, text.Clip(line, lineRunes)})
		} else {
			f.Cut++
		}
	}
	return patch
}
