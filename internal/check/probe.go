package check

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"belay/internal/config"
	"belay/internal/sandbox"
	"belay/internal/text"
)

//go:embed probe.sh
var probeScript string

// Probe proves that the sandbox starts under the user's settings in policy, and
// that it confines reads, writes and the network. It works in a directory of its own.
func (r Runner) Probe(ctx context.Context, policy sandbox.Policy) error {
	if policy.Off {
		return nil
	}
	scratch, err := probeSite()
	if scratch != "" {
		defer os.RemoveAll(scratch)
	}
	if err != nil {
		return fmt.Errorf("cannot try the sandbox: %w", err)
	}
	network, _ := os.Readlink("/proc/self/ns/net") // only Linux has one
	result, err := r.Run(ctx, Request{Command: probeScript, Timeout: time.Minute, Sandbox: sandbox.Policy{
		Sandbox: policy.Sandbox,
		Dir:     filepath.Join(scratch, "work"),
		Write:   true,
		Hide:    append(slices.Clip(policy.Hide), filepath.Join(scratch, "hidden")),
		Env:     []string{"HOST_NETWORK=" + network},
	}})
	if err != nil {
		return err
	}
	if !result.Passed() {
		return sandboxProblem("does not work here: " + text.Line(result.Tail))
	}
	return nil
}

// probeSite is in belay's own directory, which no setting makes writable.
func probeSite() (string, error) {
	dirs, err := config.Dirs()
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dirs.Cache, 0o700); err != nil {
		return "", err
	}
	scratch, err := os.MkdirTemp(dirs.Cache, "probe-")
	if err != nil {
		return "", err
	}
	if err := os.Mkdir(filepath.Join(scratch, "work"), 0o700); err != nil {
		return scratch, err
	}
	return scratch, os.WriteFile(filepath.Join(scratch, "hidden"), []byte("hidden\n"), 0o600)
}

// ProbeOnce is Probe, skipped if cacheFile records a success with the same
// Codex and settings since the machine started.
func (r Runner) ProbeOnce(ctx context.Context, policy sandbox.Policy, cacheFile string) error {
	binary, err := os.Stat(r.Codex.Path)
	if policy.Off || err != nil {
		return r.Probe(ctx, policy)
	}
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // only Linux has one
	// PATH decides which bubblewrap Codex finds.
	key := fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %d %d %q %q %#v",
		r.Codex.Path, binary.Size(), binary.ModTime().UnixNano(), boot, os.Getenv("PATH"), policy.Sandbox)))
	if saved, _ := os.ReadFile(cacheFile); strings.TrimSpace(string(saved)) == key {
		return nil
	}
	if err := r.Probe(ctx, policy); err != nil {
		return err
	}
	if os.MkdirAll(filepath.Dir(cacheFile), 0o700) == nil {
		_ = os.WriteFile(cacheFile, []byte(key+"\n"), 0o600) // a lost record only costs another probe
	}
	return nil
}
