// Package git is the only caller of git. It uses plumbing, and its results do
// not depend on the user's hooks, aliases, display settings or GIT_* variables.
package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"belay/internal/problem"
	"belay/internal/proc"
	"belay/internal/text"
)

// ErrNotFound reports an absent revision or file.
var ErrNotFound = errors.New("not found")

// ErrNoRepository is why Open fails for a directory that no repository holds.
var ErrNoRepository = errors.New("not in a git repository")

const (
	oldestMinor = 39
	installGit  = "install Git 2.39 or later: https://git-scm.com/downloads"
)

// Repo is a repository, seen from one of the user's checkouts.
type Repo struct {
	Root      string // the top of the checkout
	CommonDir string // the git directory that all its worktrees share
	Prefix    string // the subdirectory that was opened: "" or "a/b/"
	Version   string // git's own

	gitDir string
	signs  bool          // Commit signs
	reader *objectReader // set by ForManyReads
}

// Open finds the repository that contains dir.
func Open(ctx context.Context, dir string) (*Repo, error) {
	// The trace names git's version, which saves a second process.
	var trace strings.Builder
	out, err := call{
		args: []string{"rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir", "--git-dir", "--show-prefix"},
		dir:  dir, env: []string{"GIT_TRACE2=1", "GIT_TRACE2_BRIEF=1"}, stderr: &trace,
	}.line(ctx)
	if _, ran := proc.ExitCode(err); err != nil && !ran {
		if _, missing := proc.LookPath("git"); missing != nil {
			return nil, problem.New(problem.Broken, "git is not on PATH").Then(installGit)
		}
		return nil, err
	}
	if err != nil {
		return nil, openFailure(dir, after(trace.String(), "fatal: "))
	}
	version := after(trace.String(), "version ")
	if err := vetVersion(version); err != nil {
		return nil, err
	}
	lines := strings.SplitN(out, "\n", 4)
	if len(lines) != 4 || !filepath.IsAbs(lines[1]) || !filepath.IsAbs(lines[2]) || filepath.IsAbs(lines[3]) {
		return nil, problem.New(problem.Usage, "the repository's path contains a line break; rename that directory")
	}
	return &Repo{
		Root: filepath.Clean(lines[0]), CommonDir: filepath.Clean(lines[1]), gitDir: filepath.Clean(lines[2]),
		Prefix: lines[3], Version: version,
	}, nil
}

// Version is git's version, for use outside a repository.
func Version(ctx context.Context) (string, error) {
	out, err := call{args: []string{"version"}}.line(ctx)
	if err != nil {
		return "", problem.New(problem.Broken, "git does not run: %w", err).Then(installGit)
	}
	version := after(out, "git version ")
	return version, vetVersion(version)
}

// vetVersion refuses a git that is too old, and notes how this one's hooks are turned off.
func vetVersion(version string) error {
	var major, minor int
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err != nil || major < 2 || major == 2 && minor < oldestMinor {
		return problem.New(problem.Broken, "%s is too old for belay", text.Line("git "+version)).Then(installGit)
	}
	hooksNeedNames.Store(major == 2 && minor == hooksByNameMinor)
	return nil
}

// after gives the rest of the first line that starts with prefix.
func after(output, prefix string) string {
	_, rest, _ := strings.Cut("\n"+output, "\n"+prefix)
	line, _, _ := strings.Cut(rest, "\n")
	return line
}

func openFailure(dir, cause string) error {
	if abs, err := filepath.Abs(dir); err == nil {
		dir = text.Line(abs)
	}
	if _, owned, ok := strings.Cut(cause, "dubious ownership in repository at "); ok {
		return problem.New(problem.Usage, "git does not trust %s, which another user owns", dir).
			Then("git config --global --add safe.directory " + text.Line(owned))
	}
	switch {
	case strings.HasPrefix(cause, "not a git repository (or any"):
		return problem.New(problem.Usage, "%s is %w", dir, ErrNoRepository).Then("git init")
	case strings.Contains(cause, "must be run in a work tree"):
		return problem.New(problem.Usage, "%s is a git directory, not a checkout; run belay in a checkout", dir).Then("git worktree list")
	}
	return problem.New(problem.Broken, "git cannot open %s: %s", dir, text.Line(cause)).Then("git status")
}

// git runs in the user's checkout.
func (r *Repo) git(args ...string) call { return call{args: args, dir: r.Root} }

// objects runs with no checkout and no index, so that no .gitattributes file
// applies. The object directory stands in as a work tree that holds none.
func (r *Repo) objects(args ...string) call {
	none := filepath.Join(r.CommonDir, "objects")
	return call{
		args: args, dir: none, config: []string{"core.attributesFile", os.DevNull},
		env: []string{
			"GIT_DIR=" + r.gitDir, "GIT_WORK_TREE=" + none, "GIT_INDEX_FILE=" + filepath.Join(none, "no-index"), "GIT_ATTR_NOSYSTEM=1",
		},
	}
}

// Head is where the user's checkout stands.
type Head struct {
	Commit, Tree Hash
	Branch       string // a full ref, or "" if detached
}

// Head reads HEAD.
func (r *Repo) Head(ctx context.Context) (Head, error) {
	out, err := r.git("rev-parse", "HEAD", "HEAD^{tree}", "--symbolic-full-name", "HEAD", "--").line(ctx)
	if err != nil {
		if _, unborn := r.Resolve(ctx, "HEAD"); errors.Is(unborn, ErrNotFound) {
			return Head{}, problem.New(problem.Usage, "this branch has no commits yet, and belay starts from one").
				Then(`git add -A && git commit --allow-empty -m "First commit"`)
		}
		return Head{}, err
	}
	lines := strings.Split(out, "\n")
	head := Head{Commit: Hash(lines[0]), Tree: Hash(lines[1])}
	if strings.HasPrefix(lines[2], "refs/") {
		head.Branch = lines[2]
	}
	return head, nil
}

// Identity checks that commits can be authored.
func (r *Repo) Identity(ctx context.Context) error {
	roles := []string{"GIT_AUTHOR_IDENT"}
	if os.Getenv("GIT_AUTHOR_NAME") != "" || os.Getenv("GIT_AUTHOR_EMAIL") != "" {
		roles = append(roles, "GIT_COMMITTER_IDENT") // the variables may name only the author
	}
	for _, role := range roles {
		if err := r.git("var", role).do(ctx); err != nil {
			return identityFailure(err)
		}
	}
	return nil
}

func identityFailure(err error) error {
	if !strings.Contains(err.Error(), "identity unknown") && !strings.Contains(err.Error(), "empty ident") {
		return err
	}
	return problem.New(problem.Usage, "git does not know who you are, so belay cannot commit").
		Then(`git config --global user.name "Your Name" && git config --global user.email you@example.com`)
}

// Submodule opens the user's own copy of the submodule at path, or gives
// ErrNotFound if they never initialized it.
func (r *Repo) Submodule(ctx context.Context, path string) (*Repo, error) {
	for _, dir := range []string{
		filepath.Join(r.Root, path),
		filepath.Join(filepath.Dir(r.CommonDir), path), // the main checkout, seen from a linked one
	} {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return Open(ctx, dir)
		}
	}
	return nil, fmt.Errorf("submodule %s: %w", path, ErrNotFound)
}
