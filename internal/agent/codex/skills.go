package codex

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/agent"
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

// ThreadPolicy is spec's policy, with the files of the skills that the thread is offered made readable.
func ThreadPolicy(spec agent.Spec, user Settings) sandbox.Policy {
	policy := spec.Sandbox
	if spec.Isolated {
		return policy
	}
	policy.Readable = slices.Clone(policy.Readable)
	for _, skill := range user.Skills {
		// A skill that is a link into the checkout is seen as the worktree has it.
		if dir, err := filepath.EvalSymlinks(filepath.Dir(skill)); err == nil && !fsutil.Within(policy.Checkout, dir) {
			policy.Readable = append(policy.Readable, filepath.Dir(skill))
		}
	}
	return policy
}

// mayFindSkills is false only if Codex has no skill to load for an isolated thread.
func mayFindSkills(spec agent.Spec, user Settings) bool {
	for _, name := range []string{".agents", ".codex"} {
		if _, err := os.Lstat(filepath.Join(spec.Sandbox.Dir, name)); !errors.Is(err, fs.ErrNotExist) {
			return true
		}
	}
	return len(user.Skills) > 0
}

// inject puts a prompt straight into the history. In a turn's input, Codex
// would expand each $name, as a quoted diff may have, into that skill's text.
func (t *thread) inject(ctx context.Context, prompt []string) error {
	type message struct {
		Type    string     `json:"type"`
		Role    string     `json:"role"`
		Content []textPart `json:"content"`
	}
	return t.conn.call(ctx, "thread/inject_items", struct {
		ThreadID string    `json:"threadId"`
		Items    []message `json:"items"`
	}{t.id, []message{{"message", "user", parts("input_text", prompt)}}}, nil)
}
