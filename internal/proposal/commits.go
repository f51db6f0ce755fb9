package proposal

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"belay/internal/commitmsg"
	"belay/internal/detect"
	"belay/internal/git"
	"belay/internal/plan"
	"belay/internal/run"
)

// styleSample is how many commits are read to learn the repository's style of subject.
const styleSample = 20

// signingWorks has the git directories in which this process has signed, since a hardware key needs a touch each time.
var signingWorks sync.Map

// fillCommits finds out how the user's commits are made, and keeps the base from git's garbage collection.
func (p *Proposer) fillCommits(ctx context.Context, c *run.Contract, _ Terms) error {
	// A run from 0.1.0 has no report of its sandbox, and keeps the terms that it was approved with.
	if c.InPlace || c.Isolation.Confiner == "" {
		return nil
	}
	base, err := p.Commits.Get(ctx, c.Base)
	if err != nil {
		return err
	}
	var g errgroup.Group
	g.Go(func() error {
		return p.Repo.UpdateRefs(ctx, git.RefUpdate{Name: "refs/belay/bases/" + string(c.Base), New: c.Base, Force: true})
	})
	if c.ReadOnly() {
		return g.Wait()
	}
	terms := run.CommitTerms{Format: p.Settings.Format, Covered: coveredPrograms(base.Files, c.Plan)}
	g.Go(func() error {
		settings, err := p.Repo.CommitSettings(ctx)
		if err != nil {
			return err
		}
		terms.Hooks = findHooks(p.Repo.Root, settings.HooksDir, settings.NamedHooks, base.Files)
		if terms.Sign = settings.Sign; terms.Sign {
			return p.trySigning(ctx, c.Base)
		}
		return nil
	})
	g.Go(func() error {
		messages, err := p.Repo.RecentMessages(ctx, c.Base, styleSample)
		terms.Conventional = hasCommitlint(base.Files) || commitmsg.IsConventional(messages)
		return err
	})
	if p.Settings.Commit.Signoff {
		g.Go(func() (err error) { terms.Signoff, err = p.Repo.Committer(ctx); return err })
	}
	err = g.Wait()
	c.Commits = terms
	return err
}

// trySigning signs a commit that no ref holds, while the user is still there to unlock the key.
func (p *Proposer) trySigning(ctx context.Context, base git.Hash) error {
	if _, works := signingWorks.Load(p.Repo.CommonDir); works {
		return nil
	}
	if _, err := p.Repo.Signing().Commit(ctx, base, "Try signing before a belay run"); err != nil {
		return err
	}
	signingWorks.Store(p.Repo.CommonDir, true)
	return nil
}

// findHooks lists the hooks that `git commit` would run. One that the base tracks is run as the base has it.
func findHooks(root, dir string, named map[string][]git.NamedHook, base detect.Files) (hooks []run.Hook) {
	inCheckout := func(file string) string {
		rel, err := filepath.Rel(root, file)
		if rel = filepath.ToSlash(rel); err != nil || !base.Has(rel) {
			return ""
		}
		return rel
	}
	for _, name := range []string{run.PreCommit, run.CommitMsg} {
		for _, h := range named[name] {
			hooks = append(hooks, run.Hook{Name: name, Run: h.Command})
		}
		file := filepath.Join(dir, name)
		if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Mode()&0o111 == 0 {
			continue
		}
		hook := run.Hook{Name: name, File: inCheckout(file)}
		if path.Base(dir) == "_" && hook.File == "" { // Husky generates a stub for every hook, which runs the project's if there is one.
			if hook.File, hook.Husky = inCheckout(filepath.Join(dir, "..", name)), true; hook.File == "" {
				continue
			}
		} else if target, err := filepath.EvalSymlinks(file); err == nil && hook.File == "" {
			hook.File = inCheckout(target)
		}
		hooks = append(hooks, hook)
	}
	return hooks
}

func hasCommitlint(base detect.Files) bool {
	for _, stem := range []string{".commitlintrc", "commitlint.config"} {
		for _, ext := range []string{"", ".json", ".yaml", ".yml", ".js", ".cjs", ".mjs", ".ts", ".cts", ".mts"} {
			if data, err := base.Read(stem + ext); err == nil {
				return strings.Contains(string(data), "conventional") || strings.Contains(string(data), "angular")
			}
		}
	}
	return false
}

func coveredPrograms(base detect.Files, p plan.Plan) (lines []string) {
	checks := p.AllChecks()
	for _, step := range p.Steps {
		for _, program := range plan.CoveredPrograms(base, step, checks) {
			if line := program.String(); !slices.Contains(lines, line) {
				lines = append(lines, line)
			}
		}
	}
	return lines
}
