// Package gittest makes repositories for tests.
package gittest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"belay/internal/git"
	"belay/internal/proc"
)

// Isolate keeps the machine's git settings from a test binary. Call it in TestMain.
func Isolate() {
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "GIT_") {
			_ = os.Unsetenv(name)
		}
	}
	for name, value := range map[string]string{
		"GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1", "XDG_CONFIG_HOME": os.DevNull,
		"GIT_AUTHOR_NAME": "Test", "GIT_AUTHOR_EMAIL": "test@example.com",
		"GIT_COMMITTER_NAME": "Test", "GIT_COMMITTER_EMAIL": "test@example.com",
	} {
		_ = os.Setenv(name, value)
	}
}

const prelude = `set -e
put() { mkdir -p -- "$(dirname -- "$1")"; printf "${2-x}" > "./$1"; }
commit() { git add -A; git commit -q --allow-empty -m "${1-commit}"; }
`

// Sh runs a script in dir, and gives its trimmed output. The script can use
// `put FILE [FORMAT]` and `commit`.
func Sh(t testing.TB, dir, script string) string {
	t.Helper()
	out, err := proc.Output(t.Context(), proc.Cmd{Args: []string{"sh", "-c", prelude + script}, Dir: dir})
	if err != nil {
		t.Fatalf("%s\n%s%v", script, out, err)
	}
	return strings.TrimSpace(string(out))
}

// New makes a repository on branch main, runs a script in it and commits the result.
func New(t testing.TB, script string) *git.Repo {
	t.Helper()
	dir := t.TempDir()
	Sh(t, dir, "git init -q --template= -b main repo; cd repo\n"+script+"\ncommit")
	return At(t, filepath.Join(dir, "repo"))
}

// At opens the repository that contains dir.
func At(t testing.TB, dir string) *git.Repo {
	t.Helper()
	repo, err := git.Open(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	return repo
}

// Must gives a call's value, and panics on its error.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// OK ends the test on an error.
func OK(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Equal reports two values that differ.
func Equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got  %#v\nwant %#v", got, want)
	}
}

// Changes describes the difference between two trees as "+added -deleted ~modified".
func Changes(t testing.TB, repo *git.Repo, from, to git.Hash) string {
	t.Helper()
	var words []string
	for _, c := range Must(repo.Changes(t.Context(), from, to)) {
		mark := "~"
		if c.Added() {
			mark = "+"
		} else if c.Deleted() {
			mark = "-"
		}
		words = append(words, mark+c.Path)
	}
	return strings.Join(words, " ")
}
