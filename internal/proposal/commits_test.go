package proposal

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"belay/internal/detect"
	"belay/internal/git"
	"belay/internal/git/gittest"
)

func TestFindHooks(t *testing.T) {
	base := detect.Files{Has: func(file string) bool {
		return slices.Contains([]string{".husky/pre-commit", ".githooks/commit-msg", "scripts/lint"}, file)
	}}
	root := gittest.Must(filepath.EvalSymlinks(t.TempDir()))
	gittest.Sh(t, root, `mkdir -p .git/hooks .husky/_ .githooks scripts
		touch .husky/_/pre-commit .husky/_/commit-msg .githooks/commit-msg .git/hooks/commit-msg scripts/lint
		chmod +x .husky/_/* .githooks/* .git/hooks/* scripts/*
		touch .githooks/pre-commit; ln -s ../../scripts/lint .git/hooks/pre-commit`)
	for dir, want := range map[string]string{
		".git/hooks": "[{pre-commit scripts/lint false } {commit-msg  false }]",
		".husky/_":   "[{pre-commit .husky/pre-commit true }]",
		".githooks":  "[{commit-msg .githooks/commit-msg false }]",
		"absent":     "[]",
	} {
		gittest.Equal(t, fmt.Sprint(findHooks(root, filepath.Join(root, dir), nil, base)), want)
	}
	named := findHooks(root, filepath.Join(root, ".githooks"), map[string][]git.NamedHook{"pre-commit": {{Command: "make lint"}}}, base)
	gittest.Equal(t, fmt.Sprint(len(named), " ", named[0].Command()), `2 sh -c 'make lint "$@"' hook`)
}
