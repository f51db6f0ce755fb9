package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestInstallFromGitOutlivesTheCheckout(t *testing.T) {
	checkout := t.TempDir()
	check(t, os.MkdirAll(filepath.Join(checkout, "cmd", "belay"), 0o755))
	check(t, os.WriteFile(filepath.Join(checkout, "go.mod"), []byte("module belay\n"), 0o644))
	check(t, os.WriteFile(filepath.Join(checkout, "cmd", "belay", "main.go"),
		[]byte(`package main; import "os"; func main() { os.Stdout.WriteString("belay 3.0.0-rc.1\n") }`), 0o644))
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	commit := exec.Command("sh", "-c", "git init -q && git add . && git -c user.name=test -c user.email=test@example.invalid commit -qm start")
	commit.Dir = checkout
	check(t, commit.Run())

	h := newHome(t)
	check(t, h.install("file://"+checkout))
	check(t, os.RemoveAll(checkout))
	if in := h.running(); in.Version != "3.0.0-rc.1" || in.Previous != "1.0.0" {
		t.Errorf("got %+v", in)
	}
	if got := must(h.running().rollback()); got != (Change{"3.0.0-rc.1", "1.0.0"}) {
		t.Errorf("the rollback gave %v", got)
	}
}

func TestInstallLeavesAnotherBelayAlone(t *testing.T) {
	h := newHome(t)
	check(t, os.Remove(h.command()))
	check(t, os.WriteFile(h.command(), []byte("#!/bin/sh\necho belay 0.0.9\n"), 0o755))
	err := h.install(release{version: "2.0.0", listed: pack(t, "echo belay 2.0.0")}.serve(t) + archiveName)
	if err == nil || !strings.Contains(err.Error(), "BELAY_BIN_DIR") || h.version() != "0.0.9" {
		t.Errorf("got %v, and the command is %s", err, h.version())
	}
}
