package git

import (
	"context"
	"io/fs"
	"os"

	"belay/internal/problem"
)

// Seed makes a new repository in an empty directory, with files as its first commit and an identity of its own.
func Seed(ctx context.Context, dir string, files fs.FS, message string) error {
	if entries, _ := os.ReadDir(dir); len(entries) > 0 { // one that cannot be read fails below
		return problem.New(problem.Usage, "%s is not empty", dir)
	}
	if _, err := Version(ctx); err != nil {
		return err
	}
	if err := os.CopyFS(dir, files); err != nil {
		return err
	}
	for _, args := range [][]string{
		{"init", "--quiet", "--template=", "--initial-branch=main"},
		{"config", "user.name", "belay demo"},
		{"config", "user.email", "demo@belay.invalid"},
		{"add", "--all"},
		{"commit", "--quiet", "--no-gpg-sign", "--message", message},
	} {
		if err := (call{args: args, dir: dir}).do(ctx); err != nil {
			return err
		}
	}
	return nil
}
