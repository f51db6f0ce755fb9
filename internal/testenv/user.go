package testenv

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"belay/internal/proc"
)

const gitSettings = "[user]\nname = Tester\nemail = tester@example.com\n[init]\ndefaultBranch = main\n"

// StandIn makes a test binary belay itself when it is run under that name, as User arranges. Call it first in TestMain.
func StandIn(main func(args []string) int) {
	if filepath.Base(os.Args[0]) == "belay" {
		os.Exit(main(os.Args[1:]))
	}
}

// User gives home a git identity, and puts the test binary in a new directory, bin, as belay.
// It returns the whole environment of that user's shell, with the pinned Codex on its PATH.
func User(t testing.TB, home, bin, codexHome string) []string {
	t.Helper()
	err := errors.Join(os.Mkdir(bin, 0o700), linkSelf(t.Context(), filepath.Join(bin, "belay")), os.WriteFile(filepath.Join(home, ".gitconfig"), []byte(gitSettings), 0o600))
	if err != nil {
		t.Fatal(err)
	}
	path := strings.Join([]string{bin, filepath.Dir(Codex(t)), os.Getenv("PATH")}, string(os.PathListSeparator))
	return []string{"HOME=" + home, "CODEX_HOME=" + codexHome, "GIT_CEILING_DIRECTORIES=" + filepath.Dir(home), "PATH=" + path}
}

// linkSelf makes no symbolic link, through which belay would find the test binary's own name.
func linkSelf(ctx context.Context, path string) error {
	self, err := os.Executable()
	if err != nil || os.Link(self, path) == nil {
		return err
	}
	// Were it written here, a parallel test's fork could hold it open, and it would not start.
	_, err = proc.Output(ctx, proc.Cmd{Args: []string{"cp", self, path}})
	return err
}
