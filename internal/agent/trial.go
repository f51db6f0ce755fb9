package agent

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"belay/internal/fsutil"
	"belay/internal/sandbox"
)

// Trial is what a backend's Describe needs to try something in a sandbox.
type Trial struct {
	Confiner   func(context.Context) (sandbox.Confiner, error)
	Policy     sandbox.Policy // the user's settings and what to hide; Run fills in Dir and Scratch
	ScratchDir string         // where Run makes a temporary directory
}

// Run calls try with the spec of a reader in an empty worktree, which is removed afterwards.
func (t Trial) Run(ctx context.Context, try func(Spec) error) error {
	confiner, err := t.Confiner(ctx)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(t.ScratchDir, 0o700); err != nil {
		return fmt.Errorf("make a directory to try the agent in: %w", err)
	}
	dir, err := os.MkdirTemp(t.ScratchDir, "trial-")
	if err != nil {
		return fmt.Errorf("make a directory to try the agent in: %w", err)
	}
	defer func() { _ = fsutil.RemoveAll(dir) }() // What is left is in the cache.
	policy := t.Policy
	policy.Dir, policy.Scratch = filepath.Join(dir, "tree"), filepath.Join(dir, "scratch")
	if err = os.Mkdir(policy.Dir, 0o700); err == nil {
		err = confiner.Prepare(policy)
	}
	if err != nil {
		return fmt.Errorf("prepare a sandbox to try the agent in: %w", err)
	}
	return try(Spec{Confiner: confiner, Sandbox: policy, Isolated: true})
}
