package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"belay/internal/fsutil"
	"belay/internal/git"
)

// Loan is a directory of the user's repository that a worktree's git reads through Link.
type Loan struct{ Source, Link string }

// GitAccess is what commands need to use git in a worktree.
type GitAccess struct {
	Loans      []Loan
	UserConfig string // for ~/.gitconfig
}

// GitAccess describes the git directory that the last Reset made.
func (w *Worktree) GitAccess() GitAccess {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.access
}

// cloneInfo reads a repository, or one of its submodules, once per pool.
func (p *Pool) cloneInfo(ctx context.Context, repo *git.Repo) (*git.CloneInfo, error) {
	p.clonesMu.Lock()
	defer p.clonesMu.Unlock()
	if info := p.clones[repo.CommonDir]; info != nil {
		return info, nil
	}
	info, err := repo.CloneInfo(ctx)
	if err == nil {
		p.clones[repo.CommonDir] = info
	}
	return info, err
}

// makeGitDir gives the worktree a new .git of its own, in place of whatever
// commands made of the last. Its index holds head, so that git status and git
// diff show the work so far.
func (w *Worktree) makeGitDir(ctx context.Context) (err error) {
	var back []git.Change
	if w.state.Files != w.state.Head {
		if back, err = w.repo.Changes(ctx, w.state.Files, w.state.Head); err != nil {
			return err
		}
	}
	w.access = GitAccess{}
	if err := errors.Join(fsutil.RemoveAll(w.abs(".git")), fsutil.RemoveAll(w.own(loansDir))); err != nil {
		return err
	}
	if err := w.initGitDir(ctx, w.index(), w.abs(".git"), w.state.Head, back); err != nil {
		return err
	}
	for dir, m := range w.state.Modules {
		if !m.Present {
			continue
		}
		repo, err := w.repo.Submodule(ctx, dir)
		if err == nil {
			err = w.initGitDir(ctx, w.moduleIndex(repo, dir), w.abs(moduleGitDir(dir)), m.Commit, nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// moduleGitDir is where a submodule's git directory is, relative to the worktree.
func moduleGitDir(dir string) string { return filepath.Join(".git", "modules", shortHash(dir)) }

// initGitDir makes dir a repository at head, whose index is a copy of x with changes.
func (w *Worktree) initGitDir(ctx context.Context, x git.Index, dir string, head git.Hash, changes []git.Change) error {
	info, err := w.pool.cloneInfo(ctx, x.Repo)
	if err != nil {
		return err
	}
	access, err := Lend(info, dir, head, w.own(loansDir, shortHash(dir)))
	if err != nil {
		return err
	}
	w.access.Loans, w.access.UserConfig = append(w.access.Loans, access.Loans...), cmp.Or(w.access.UserConfig, access.UserConfig)
	own := git.Index{Repo: x.Repo, File: filepath.Join(dir, indexFile), Dir: x.Dir}
	return errors.Join(git.CopyIndex(x.File, own.File), own.Set(ctx, changes))
}

// Lend makes dir a git directory at head that borrows a repository's objects
// through links in the directory links.
//
// The links are needed because a sandbox shows the worktree in place of the
// checkout, and so hides the objects' own path. It mounts them at the links' paths.
func Lend(info *git.CloneInfo, dir string, head git.Hash, links string) (GitAccess, error) {
	access := GitAccess{UserConfig: info.UserConfig, Loans: []Loan{{info.Objects[0], filepath.Join(links, "objects")}}}
	if info.LFS != "" {
		// Git LFS looks beside each borrowed object directory.
		access.Loans = append(access.Loans, Loan{info.LFS, filepath.Join(links, "lfs", "objects")})
	}
	err := info.Init(dir, head, access.Loans[0].Link)
	for _, loan := range access.Loans {
		err = errors.Join(err, fsutil.WriteLink(loan.Source, loan.Link))
	}
	if err != nil {
		return access, fmt.Errorf("cannot make a git directory for the worktree: %w", err)
	}
	for _, further := range info.Objects[1:] {
		access.Loans = append(access.Loans, Loan{further, further})
	}
	return access, nil
}
