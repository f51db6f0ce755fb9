package codex

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/agent"
	"belay/internal/agent/execserver"
	"belay/internal/fsutil"
	"belay/internal/sandbox"
)

const (
	// SystemDir holds the settings that apply to every user of the machine.
	SystemDir = "/etc/codex"

	skillDepth = 6 // of directories, as far as Codex looks
)

// FindSkills lists each SKILL.md of the user's and the machine's, leaving out those that come with Codex.
func FindSkills(home, codexHome string) []string {
	var skills []string
	for _, root := range []string{filepath.Join(home, ".agents"), codexHome, SystemDir} {
		skills = appendSkills(skills, filepath.Join(root, "skills"), skillDepth)
	}
	return skills
}

// appendSkills follows links and skips hidden directories, as Codex does.
func appendSkills(skills []string, dir string, depth int) []string {
	entries, _ := os.ReadDir(dir) // What belay cannot read, Codex cannot either.
	for _, entry := range entries {
		switch path := filepath.Join(dir, entry.Name()); {
		case entry.Name() == "SKILL.md":
			skills = append(skills, path)
		case depth > 0 && !entry.Type().IsRegular() && !strings.HasPrefix(entry.Name(), "."):
			skills = appendSkills(skills, path, depth-1)
		}
	}
	return skills
}

// ThreadSandbox is spec's sandbox, in which the files of the skills that the thread is offered are readable.
func ThreadSandbox(codex sandbox.Codex, spec agent.Spec, user Settings) execserver.Sandbox {
	s := execserver.Sandbox{Codex: codex, Confiner: spec.Confiner, Policy: spec.Sandbox, HideSkills: spec.Isolated}
	if spec.Isolated {
		return s
	}
	s.Policy.Readable = slices.Clone(s.Policy.Readable)
	for _, skill := range user.Skills {
		// A skill that is a link into the checkout is seen as the worktree has it.
		if dir, err := filepath.EvalSymlinks(filepath.Dir(skill)); err == nil && !fsutil.Within(s.Policy.Checkout, dir) {
			s.Policy.Readable = append(s.Policy.Readable, filepath.Dir(skill))
		}
	}
	return s
}
