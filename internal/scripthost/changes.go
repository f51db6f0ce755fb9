package scripthost

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"belay/internal/git"
	"belay/internal/text"
	"belay/internal/workflow"
)

// Changes resolves a range of commits. HEAD is the run's base, wherever the checkout has moved since.
func (h *host) Changes(ctx context.Context, span string) (*workflow.Changes, error) {
	base, tip, err := h.ends(ctx, span)
	if errors.Is(err, git.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	changes, err := h.repo.Changes(ctx, base, tip)
	found := &workflow.Changes{Base: string(base), Tip: string(tip), Files: make([]string, len(changes))}
	for i, c := range changes {
		found.Files[i] = c.Path
	}
	return found, err
}

// ends gives the commit where a range's two sides part, and its last one.
func (h *host) ends(ctx context.Context, span string) (base, tip git.Hash, err error) {
	from, to, _ := strings.Cut(strings.Replace(span, "...", "..", 1), "..")
	if tip, err = h.commitAt(ctx, to); err != nil {
		return "", "", err
	}
	if span == "" {
		if base, err = h.commitAt(ctx, "HEAD^"); err == nil {
			from, err = h.repo.LatestTag(ctx, base)
		}
	}
	if err == nil {
		base, err = h.commitAt(ctx, from)
	}
	if err == nil {
		base, err = h.repo.MergeBase(ctx, base, tip)
	}
	return base, tip, err
}

func (h *host) commitAt(ctx context.Context, rev string) (git.Hash, error) {
	end := strings.IndexAny(rev+"~", "~^")
	if name := rev[:end]; name == "" || name == "HEAD" || name == "@" {
		rev = string(h.contract.Base) + rev[end:]
	}
	return h.repo.Resolve(ctx, rev+"^{commit}")
}

// Lines looks at the branch as far as the script has seen it, so that a replay gets the same answer.
func (h *host) Lines(ctx context.Context, path string) (n int, exists bool, err error) {
	h.mu.Lock()
	commit := cmp.Or(h.seen, h.contract.Base)
	h.mu.Unlock()
	data, err := h.repo.ReadFile(ctx, string(commit), path)
	if errors.Is(err, git.ErrNotFound) {
		return 0, false, nil
	} else if err != nil {
		return 0, false, fmt.Errorf("cannot count the lines of %s: %w", text.Line(path), err)
	}
	n = bytes.Count(data, []byte("\n"))
	if len(data) > 0 && data[len(data)-1] != '\n' {
		n++
	}
	return n, true, nil
}
