package codex

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"belay/internal/agent"
)

// mayFindSkills is false only if Codex has no skill to load for an isolated thread.
func (c *conn) mayFindSkills(ctx context.Context, spec agent.Spec) bool {
	for _, name := range []string{".agents", ".codex"} {
		if _, err := os.Lstat(filepath.Join(spec.Sandbox.Dir, name)); !errors.Is(err, fs.ErrNotExist) {
			return true
		}
	}
	users, err := c.hasSkills.get("", func() (bool, error) {
		type listing struct{ Skills []struct{ Scope string } }
		listings, err := list[listing](ctx, c, "skills/list", listParams{})
		for _, l := range listings {
			for _, skill := range l.Skills {
				if skill.Scope != "system" { // those that come with Codex have a switch
					return true, nil
				}
			}
		}
		return false, err
	})
	return users || err != nil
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
