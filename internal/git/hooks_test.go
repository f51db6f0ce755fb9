package git_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"belay/internal/git"
	. "belay/internal/git/gittest"
)

func TestHooksInSettingsDoNotRun(t *testing.T) {
	for _, version := range []string{"2.54", "2.56"} {
		t.Run(version, func(t *testing.T) {
			bin := Must(filepath.Abs("../../.tools/git-" + version + "/bin"))
			if _, err := os.Stat(filepath.Join(bin, "git")); err != nil {
				t.Fatalf("Git %s is not installed. Install micromamba, and run: make new-gits", version)
			}
			t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
			ctx, home := t.Context(), t.TempDir()
			repo := New(t, `put a; commit; git checkout -qb next; put b; commit; git checkout -q main`)
			Equal(t, strings.HasPrefix(repo.Version, version), true)
			Sh(t, repo.Root, `git reset -q --hard next^`)

			log := filepath.Join(home, "log")
			t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(home, "config"))
			t.Setenv("HOOK_LOG", log)
			Sh(t, repo.Root, `for scope in global local; do
				for event in reference-transaction post-index-change post-merge pre-commit prepare-commit-msg commit-msg post-commit; do
					git config --$scope "hook.My $scope.$event.event" $event
					git config --$scope "hook.My $scope.$event.command" "echo $event >>\"\$HOOK_LOG\"; :"
					git config --$scope hook.$event.enabled true
				done
			done`)

			from, to := Must(repo.Resolve(ctx, "main")), Must(repo.Resolve(ctx, "next"))
			OK(t, repo.UpdateRefs(ctx, git.RefUpdate{Name: "refs/belay/a", New: to}))
			Must(repo.SnapshotCheckout(ctx))
			OK(t, repo.MoveBranch(ctx, "refs/heads/main", from, to))
			OK(t, git.Seed(ctx, t.TempDir(), fstest.MapFS{"a": {}}, "First"))
			ran, _ := os.ReadFile(log)
			Equal(t, string(ran), "")

			// The user's own git does run them.
			Equal(t, Sh(t, repo.Root, `git branch mine; sort -u "$HOOK_LOG"`), "reference-transaction")
		})
	}
}
