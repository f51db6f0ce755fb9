// Package commitinfo reads what belay needs to know about a commit's files.
package commitinfo

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"belay/internal/detect"
	"belay/internal/git"
	"belay/internal/run"
	"belay/internal/text"
)

// Info describes one commit.
type Info struct {
	Files    detect.Files
	AgentsMD string // the repository's instructions for agents, or ""

	skills []string
}

// Cache lists each commit once. It is safe for concurrent use.
type Cache struct {
	repo *git.Repo

	mu    sync.Mutex
	infos map[string]func() (*Info, error)
}

// NewCache reads nothing yet.
func NewCache(repo *git.Repo) *Cache {
	return &Cache{repo: repo, infos: map[string]func() (*Info, error){}}
}

// Get describes a commit.
func (c *Cache) Get(ctx context.Context, commit git.Hash) (*Info, error) {
	c.mu.Lock()
	get := c.infos[string(commit)]
	if get == nil {
		get = sync.OnceValues(func() (*Info, error) { return read(context.WithoutCancel(ctx), c.repo, commit) })
		c.infos[string(commit)] = get
	}
	c.mu.Unlock()
	return get()
}

func read(ctx context.Context, repo *git.Repo, commit git.Hash) (*Info, error) {
	entries, err := repo.Files(ctx, string(commit))
	if err != nil {
		return nil, fmt.Errorf("cannot list the files of %s: %w", commit.Short(), err)
	}
	info := &Info{Files: newFiles(ctx, repo, entries)}
	for _, entry := range entries {
		if isSkill(entry.Path) {
			info.skills = append(info.skills, entry.Path)
		}
	}
	for _, name := range []string{"AGENTS.override.md", "AGENTS.md"} {
		data, err := info.Files.Read(name)
		if err == nil {
			data, err = text.Decode(data)
		}
		if err != nil && !errors.Is(err, git.ErrNotFound) {
			return nil, fmt.Errorf("cannot read %s: %w", name, err)
		}
		if info.AgentsMD = string(data); info.AgentsMD != "" {
			break
		}
	}
	return info, nil
}

func isSkill(file string) bool { return path.Base(file) == "SKILL.md" }

// Skills lists a commit's skills by its difference from a base, which costs far
// less than listing a large tree again. It may also list some that were deleted.
func (c *Cache) Skills(ctx context.Context, base, commit git.Hash) ([]string, error) {
	info, err := c.Get(ctx, base)
	if err != nil {
		return nil, err
	}
	skills := slices.Clip(info.skills)
	if commit == base {
		return skills, nil
	}
	changes, err := c.repo.Changes(ctx, base, commit)
	for _, change := range changes {
		if isSkill(change.Path) && change.Added() {
			skills = append(skills, change.Path)
		}
	}
	return skills, err
}

// Compare lists the changes between two trees, and their sizes.
func Compare(ctx context.Context, repo *git.Repo, from, to git.Hash) (changes []git.Change, files []run.File, err error) {
	var counts []git.LineCount
	var g errgroup.Group
	g.Go(func() (err error) { changes, err = repo.Changes(ctx, from, to); return err })
	g.Go(func() (err error) { counts, err = repo.LineCounts(ctx, from, to); return err })
	if err := g.Wait(); err != nil {
		return nil, nil, err
	}
	sizes := make(map[string]git.LineCount, len(counts))
	for _, c := range counts {
		sizes[c.Path] = c
	}
	files = make([]run.File, len(changes))
	for i, c := range changes {
		files[i] = run.File{Path: c.Path, Change: "modified", Added: sizes[c.Path].Added, Removed: sizes[c.Path].Removed}
		if c.Added() {
			files[i].Change = "added"
		} else if c.Deleted() {
			files[i].Change = "deleted"
		}
	}
	return changes, files, nil
}
