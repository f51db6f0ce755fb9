package workspace

import (
	"context"
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/git"
	"belay/internal/problem"
	"belay/internal/text"
)

// module is a submodule. One that the user never initialized is an empty directory, as it is for them.
type module struct {
	Commit  git.Hash
	Present bool
}

// unpack writes all of rev's files into x's directory, which is dir of the
// worktree, and its submodules from the user's own copies.
func (w *Worktree) unpack(ctx context.Context, x git.Index, dir, rev string) error {
	if err := x.CheckoutTree(ctx, rev); err != nil {
		return err
	}
	entries, err := x.Repo.Files(ctx, rev)
	if err != nil {
		return err
	}
	if w.ignoresCase() {
		if err := refuseCaseTwins(entries); err != nil {
			return err
		}
	}
	for _, e := range entries {
		if e.Mode == git.ModeSubmodule {
			if err := w.unpackModule(ctx, path.Join(dir, e.Path), e.ID); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *Worktree) unpackModule(ctx context.Context, dir string, commit git.Hash) error {
	repo, err := w.repo.Submodule(ctx, dir)
	w.state.Modules[dir] = module{Commit: commit, Present: err == nil}
	if errors.Is(err, git.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	if _, err := repo.Resolve(ctx, string(commit)); errors.Is(err, git.ErrNotFound) {
		return problem.New(problem.Broken, "your copy of the submodule %s lacks commit %s", text.Line(dir), commit.Short()).
			Then("git submodule update --init --recursive")
	}
	if err := os.MkdirAll(w.own(modulesDir, shortHash(dir)), 0o700); err != nil {
		return err
	}
	if err := w.unpack(ctx, w.moduleIndex(repo, dir), dir, string(commit)); err != nil {
		return err
	}
	// The path is relative, so that it holds wherever the worktree is mounted.
	gitDir, err := filepath.Rel(dir, moduleGitDir(dir))
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(w.abs(dir), ".git"), []byte("gitdir: "+filepath.ToSlash(gitDir)+"\n"), 0o600)
}

func (w *Worktree) moduleIndex(repo *git.Repo, dir string) git.Index {
	return git.Index{Repo: repo, File: w.own(modulesDir, shortHash(dir), indexFile), Dir: w.abs(dir)}
}

// modulesIntact tells whether the submodules' own files can stay as they are.
func (w *Worktree) modulesIntact(ctx context.Context, d *drift) bool {
	for dir, m := range w.state.Modules {
		if m.Present {
			continue
		}
		if _, err := w.repo.Submodule(ctx, dir); !errors.Is(err, git.ErrNotFound) || !slices.Contains(d.dirs, dir) {
			return false
		}
	}
	return !slices.ContainsFunc(d.edited(), w.state.inModule)
}

func (s *state) inModule(name string) bool {
	_, is := s.Modules[name]
	return is || len(s.Modules) > 0 && enclosing(s.Modules, name) != ""
}

// submoduleEdits lists the files that were changed, deleted or added inside submodules.
func (w *Worktree) submoduleEdits(ctx context.Context, d *drift) (edits []string, err error) {
	if len(w.state.Modules) == 0 {
		return nil, nil
	}
	edits = slices.DeleteFunc(d.edited(), func(name string) bool { return !w.state.inModule(name) || inGitDir(name) })
	added := map[string][]string{}
	for name := range maps.Keys(d.added) {
		if dir := enclosing(w.state.Modules, name); dir != "" && !inGitDir(name) {
			added[dir] = append(added[dir], strings.TrimPrefix(name, dir+"/"))
		}
	}
	for dir, names := range added {
		if names, err = w.unignoredInModule(ctx, dir, names); err != nil {
			return nil, err
		}
		for _, name := range names {
			edits = append(edits, path.Join(dir, name))
		}
	}
	slices.Sort(edits)
	return edits, nil
}

func (w *Worktree) unignoredInModule(ctx context.Context, dir string, names []string) ([]string, error) {
	m := w.state.Modules[dir]
	if !m.Present {
		return names, nil
	}
	repo, err := w.repo.Submodule(ctx, dir)
	if err != nil {
		return nil, err
	}
	return w.unignored(ctx, repo, m.Commit, names)
}
