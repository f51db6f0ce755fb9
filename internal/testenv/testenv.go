// Package testenv gives tests the pinned Codex and a private place to run it.
package testenv

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// The real cache directory is noted before any test replaces HOME.
var cacheDir, errCacheDir = os.UserCacheDir()

// Codex is the path of the pinned native binary: $BELAY_TEST_CODEX, or the one
// that make installed. The test fails without it, and is skipped under -short.
func Codex(t testing.TB) string {
	t.Helper()
	if testing.Short() {
		t.Skip("it needs Codex")
	}
	if path := os.Getenv("BELAY_TEST_CODEX"); path != "" {
		return path
	}
	_, source, _, _ := runtime.Caller(0)
	packages := filepath.Join(filepath.Dir(source), "..", "..", ".tools", "node_modules", "@openai")
	found, _ := fs.Glob(os.DirFS(packages), "codex-*/vendor/*/bin/codex")
	if len(found) == 0 {
		t.Fatal("the pinned Codex is not installed. Run: make test")
	}
	return filepath.Join(packages, found[0])
}

// Home is an empty private directory that is removed after the test. It is
// outside the checkout and the system's temporary directory, where Codex
// refuses to keep its helpers and a sandbox may write.
func Home(t testing.TB) string {
	t.Helper()
	if errCacheDir != nil {
		t.Fatal(errCacheDir)
	}
	parent := filepath.Join(cacheDir, "belay-test")
	if err := os.MkdirAll(parent, 0o700); err != nil {
		t.Fatal(err)
	}
	dir, err := os.MkdirTemp(parent, "")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { remove(t, dir) })
	return dir
}

// remove also deletes read-only directories, such as Go's module cache has.
func remove(t testing.TB, dir string) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	if err := os.RemoveAll(dir); err != nil {
		t.Logf("scratch directory left behind: %v", err)
	}
}
