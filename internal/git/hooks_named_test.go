package git_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "belay/internal/git/gittest"
)

func TestNamedHooksAreThoseThatGitRuns(t *testing.T) {
	for _, version := range []string{"system", "2.54", "2.56"} {
		t.Run(version, func(t *testing.T) {
			t.Setenv("PATH", Must(filepath.Abs("../../.tools/git-"+version+"/bin"))+string(os.PathListSeparator)+os.Getenv("PATH"))
			repo := New(t, `put a; commit
				for name in moved 'My lint.js' disabled cleared; do
					git config "hook.$name.command" "echo $name >>.git/ran"; git config "hook.$name.event" pre-commit
				done
				git config hook.disabled.enabled no; git config --add hook.cleared.event ''
				git config hook.message.command 'echo message >>.git/ran; :'; git config hook.message.event commit-msg
				git config hook.commit-msg.enabled false
				printf '[hook "moved"]\nevent = pre-commit\n' >>.git/config`)
			if version != "system" && !strings.HasPrefix(repo.Version, version) {
				t.Fatalf("Git %s is not installed. Install micromamba, and run: make new-gits", version)
			}
			var names []string
			for _, event := range []string{"pre-commit", "commit-msg"} {
				for _, hook := range Must(repo.CommitSettings(t.Context())).NamedHooks[event] {
					names = append(names, hook.Name)
				}
			}
			Equal(t, strings.Join(names, "\n"), Sh(t, repo.Root, `: >.git/ran; git commit -q --allow-empty -m second; cat .git/ran`))
		})
	}
}
