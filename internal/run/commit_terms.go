package run

import (
	"slices"

	"belay/internal/plan"
	"belay/internal/text"
)

// The hooks that belay runs.
const (
	PreCommit = "pre-commit"
	CommitMsg = "commit-msg"
)

// CommitTerms say how a snapshot is formatted, and its commit made.
type CommitTerms struct {
	Format       []string `json:"format,omitempty"`
	Hooks        []Hook   `json:"hooks,omitempty"`
	Sign         bool     `json:"sign,omitempty"`
	Signoff      string   `json:"signoff,omitempty"`      // "Name <address>"
	Conventional bool     `json:"conventional,omitempty"` // the repository follows Conventional Commits
	// Covered says which programs of the checks a scope covers, and yet cannot change.
	Covered []string `json:"covered,omitempty"`
}

// Hook is one of the repository's git hooks.
type Hook struct {
	Name string `json:"name"`
	// File is its path in the base commit. It is "" for a hook of the user's own, which no commit has.
	File  string `json:"file,omitempty"`
	Husky bool   `json:"husky,omitempty"` // Husky runs File, which need not be executable
	Run   string `json:"run,omitempty"`   // the command of a hook that git's settings define, which has no file
}

// Command runs the hook from a worktree's root, where the user's own hooks are in .git/hooks.
func (h Hook) Command() string {
	switch {
	case h.Run != "":
		return "sh -c " + text.ShellWord(h.Run+` "$@"`) + " hook"
	case h.File == "":
		return ".git/hooks/" + h.Name
	case h.Husky:
		return `PATH="node_modules/.bin:$PATH" sh -e ` + text.ShellWord("./"+h.File)
	}
	return text.ShellWord("./" + h.File)
}

// Commands are the formatters and hooks. What they run is protected, as if they were checks.
func (t CommitTerms) Commands() (commands []plan.Check) {
	for _, command := range t.Format {
		commands = append(commands, plan.Check{Run: command})
	}
	for _, h := range t.Hooks {
		commands = append(commands, plan.Check{Run: h.Command()})
	}
	return commands
}

// Lines describes the terms for approval.
func (t CommitTerms) Lines() []Line {
	var commits []string
	if t.Sign {
		commits = append(commits, "signed with your key")
	}
	if t.Signoff != "" {
		commits = append(commits, "signed off by "+t.Signoff)
	}
	for _, h := range t.Hooks {
		line := "the " + h.Name + " hook runs in the sandbox"
		if h.Run != "" {
			line += ": " + h.Run
		}
		commits = append(commits, line)
	}
	lines := []Line{{"Format", t.Format}, {"Commits", commits}, {"Caution", t.Covered}}
	return slices.DeleteFunc(lines, func(l Line) bool { return len(l.Text) == 0 })
}
