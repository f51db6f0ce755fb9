// Package agenttest gives the tests of agent backends real sandboxes, and a
// machine of their own: a private network, home and /etc.
package agenttest

import (
	"os"
	"path/filepath"
	"testing"

	"belay/internal/agent"
	"belay/internal/config"
	"belay/internal/sandbox"
	"belay/internal/testenv"
)

// Confiner makes the confiner with the given name, for the current HOME.
func Confiner(t testing.TB, name string) sandbox.Confiner {
	t.Helper()
	confiner, _, err := sandbox.New(t.Context(), sandbox.Options{
		Settings: config.Sandbox{Confiner: name, Off: name == sandbox.Off}, Codex: sandbox.Codex{Path: testenv.Codex(t)},
	})
	if err != nil {
		t.Fatal(err)
	}
	return confiner
}

// Spec describes a worker with a new, empty worktree and a prepared sandbox.
// They are under root, as is the user's checkout, which is "checkout".
func Spec(t testing.TB, confiner sandbox.Confiner, root string) agent.Spec {
	t.Helper()
	dir, err := os.MkdirTemp(root, "slot")
	if err != nil {
		t.Fatal(err)
	}
	policy := sandbox.Policy{Checkout: filepath.Join(root, "checkout"), Dir: filepath.Join(dir, "tree"), Scratch: filepath.Join(dir, "scratch")}
	policy.Off = confiner.Name() == sandbox.Off
	for _, dir := range []string{policy.Checkout, policy.Dir} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	if err := confiner.Prepare(policy); err != nil {
		t.Fatal(err)
	}
	return agent.Spec{Confiner: confiner, Sandbox: policy}
}
