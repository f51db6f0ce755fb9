package commitinfo

import (
	"os"
	"strings"
	"testing"

	"belay/internal/git/gittest"
)

func TestMain(m *testing.M) {
	gittest.Isolate()
	os.Exit(m.Run())
}

func TestInstructionsForAgents(t *testing.T) {
	for script, want := range map[string]string{
		"put README":          "",
		"put AGENTS.md ''":    "",
		"put AGENTS.md rules": "rules",
		"put AGENTS.md rules; put AGENTS.override.md others": "others",
		"put CLAUDE.md linked; ln -s CLAUDE.md AGENTS.md":    "linked",
	} {
		repo := gittest.New(t, script)
		info := gittest.Must(NewCache(repo).Get(t.Context(), gittest.Must(repo.Head(t.Context())).Commit))
		gittest.Equal(t, info.AgentsMD, want)
	}
}

func TestUnreadableInstructionsAreAnError(t *testing.T) {
	repo := gittest.New(t, "put AGENTS.md rules")
	gittest.Sh(t, repo.Root, `rm -f .git/objects/$(git rev-parse HEAD:AGENTS.md | sed 's,..,&/,')`)
	_, err := NewCache(repo).Get(t.Context(), gittest.Must(repo.Head(t.Context())).Commit)
	if err == nil || !strings.Contains(err.Error(), "AGENTS.md") {
		t.Fatalf("got %v", err)
	}
}
