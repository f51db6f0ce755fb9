package plan

import (
	"path"
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"belay/internal/pattern"
	"belay/internal/problem"
	"belay/internal/text"
)

// ChangeID is the id of the one step that flags describe.
const ChangeID = "change"

// Flags describe one change, as typed in some directory of a repository.
type Flags struct {
	Goal                        string
	Scope, Forbid, Checks, Done []string
	Prefix                      string // that directory: "" or "a/b/"
	Root                        string // the repository's root
	Tests                       TestPolicy
	Prove, Network, Human       bool

	DefaultChecks []string // used, from the root, when there are no Checks
}

// FromFlags makes a plan of one step.
func FromFlags(f Flags) (Plan, error) {
	scope, err := Rebase(f.Prefix, f.Root, f.Scope)
	if err != nil {
		return Plan{}, err
	}
	var forbid []string
	for _, p := range f.Forbid {
		if f.Prefix != "" {
			p = pattern.AnyDepth(p)
		}
		forbid = append(forbid, p)
	}
	if forbid, err = Rebase(f.Prefix, f.Root, forbid); err != nil {
		return Plan{}, err
	}
	checks := ChecksIn(f.Prefix, f.Checks)
	if len(checks) == 0 {
		checks = ChecksIn("", f.DefaultChecks)
	}
	if len(checks) == 0 {
		return Plan{}, problem.New(problem.Usage, `the change has no check; add a command that must pass, as in --check "make test"`)
	}
	p := Plan{Goal: f.Goal, Steps: []Step{{
		ID: ChangeID, Goal: f.Goal, Scope: scope, Forbid: forbid, Checks: checks, Done: f.Done,
		Tests: f.Tests, Prove: f.Prove, Network: f.Network, Human: f.Human,
	}}}
	v := validator{mistakes: &mistakes{}, flags: true}
	v.plan(&p)
	return p, v.mistakes.err()
}

// Rebase turns paths and globs typed in the directory prefix, or absolute ones
// inside root, into clean patterns from the root. As in git, ":/" is the root.
func Rebase(prefix, root string, patterns []string) ([]string, error) {
	var out []string
	for _, raw := range patterns {
		p, err := pattern.Clean(fromRoot(prefix, root, pattern.Slashed(strings.TrimSpace(raw))))
		if err != nil {
			return nil, problem.New(problem.Usage, "the path %s %w", quote(text.Line(raw)), err)
		}
		out = append(out, p)
	}
	return distinct(out), nil
}

func fromRoot(prefix, root, p string) string {
	switch {
	case p == "" || p[0] == '!' || strings.HasPrefix(p, "~/"):
		return p // for Clean to refuse
	case strings.HasPrefix(p, ":/"):
		return "./" + p[2:]
	case pattern.IsAbs(p):
		return insideRoot(root, path.Clean(p))
	case pattern.Narrow(prefix) == prefix: // route names such as [id] are literal as they stand
		return path.Join(pattern.Escape(prefix), p)
	}
	return path.Join(prefix, p)
}

// insideRoot makes an absolute path relative if it starts at root, by whatever links it gets there.
func insideRoot(root, p string) string {
	if resolved, err := filepath.EvalSymlinks(root); err == nil {
		root = resolved
	}
	for _, dir := range append(parentDirs(p), p) {
		resolved, err := filepath.EvalSymlinks(dir + "/")
		if err != nil {
			resolved = dir
		}
		if rel, err := filepath.Rel(root, resolved); root != "" && err == nil && filepath.IsLocal(rel) {
			return filepath.ToSlash(rel) + p[len(dir):]
		}
	}
	return p
}

// ChecksIn makes checks, which start at the root, of commands typed in the directory prefix.
func ChecksIn(prefix string, commands []string) []Check {
	var checks []Check
	for _, command := range commands {
		checks = append(checks, Check{Run: inDirectory(strings.TrimSuffix(prefix, "/"), strings.TrimSpace(command))})
	}
	return checks
}

func inDirectory(dir, command string) string {
	if _, err := cleanCommand(command); dir == "" || err != nil {
		return command // a bad one is refused later, in the words that were typed
	}
	if dir[0] == '-' {
		dir = "./" + dir
	}
	if quoted, err := syntax.Quote(dir, syntax.LangPOSIX); err != nil || quoted != dir {
		dir = "'" + strings.ReplaceAll(dir, "'", `'\''`) + "'"
	}
	if strings.ContainsAny(strings.ReplaceAll(command, "&&", ""), ";|&\n") {
		return "cd " + dir + " || exit; " + command // && would bind to the first part only
	}
	return "cd " + dir + " && " + command
}
