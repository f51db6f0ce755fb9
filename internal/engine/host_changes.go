package engine

import (
	"context"
	"errors"
	"strings"

	"belay/internal/git"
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
	changes, err := h.Repo.Changes(ctx, base, tip)
	found := &workflow.Changes{Base: base, Tip: tip, Files: make([]string, len(changes))}
	for i, c := range changes {
		found.Files[i] = c.Path
	}
	return found, err
}

// ends gives the commit where a range's two sides part, and its last one.
func (h *host) ends(ctx context.Context, span string) (base, tip string, err error) {
	from, to, _ := strings.Cut(strings.Replace(span, "...", "..", 1), "..")
	if tip, err = h.commitAt(ctx, to); err != nil {
		return "", "", err
	}
	if span == "" {
		if from, err = h.commitAt(ctx, "HEAD^"); err == nil {
			from, err = h.Repo.LatestTag(ctx, from)
		}
	}
	if err == nil {
		base, err = h.commitAt(ctx, from)
	}
	if err == nil {
		base, err = h.Repo.MergeBase(ctx, base, tip)
	}
	return base, tip, err
}

func (h *host) commitAt(ctx context.Context, rev string) (string, error) {
	end := strings.IndexAny(rev+"~", "~^")
	if name := rev[:end]; name == "" || name == "HEAD" || name == "@" {
		rev = h.c.Base + rev[end:]
	}
	return h.Repo.Resolve(ctx, rev+"^{commit}")
}
