// Package e2e tries receipts through the command line, on the real Codex with a scripted model.
package e2e

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"belay/internal/cli"
	"belay/internal/scripted"
	"belay/internal/testenv"
)

func TestMain(m *testing.M) {
	testenv.StandIn(cli.Main)
	os.Exit(m.Run())
}

// person has a home, and so a key, of their own. Their shell starts in ~/project.
type person struct {
	t    *testing.T
	home string
	env  []string
}

func newPerson(t *testing.T, model *scripted.Server, shared string) person {
	home := testenv.Home(t)
	codexHome := filepath.Join(home, ".codex")
	if err := errors.Join(os.Mkdir(filepath.Join(home, "project"), 0o700), model.WriteHome(codexHome)); err != nil {
		t.Fatal(err)
	}
	return person{t, home, append(testenv.User(t, home, filepath.Join(home, "bin"), codexHome), "SHARED="+shared)}
}

// sh runs a script up to its first failure, and checks its exit code and what it printed.
func (p person) sh(exit int, script string, wants ...string) string {
	p.t.Helper()
	cmd := exec.Command("bash", "-eo", "pipefail", "-c", script)
	cmd.Dir, cmd.Env = filepath.Join(p.home, "project"), p.env
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != exit {
		p.t.Fatalf("%s\ngave %v, want exit %d:\n%s", script, err, exit, out)
	}
	for _, want := range wants {
		if !strings.Contains(string(out), want) {
			p.t.Errorf("%s\ndid not print %q:\n%s", script, want, out)
		}
	}
	return strings.TrimSpace(string(out))
}

// documented is the block of commands in the manual that has a phrase in it.
func documented(t *testing.T, phrase string) string {
	page, err := os.ReadFile("../../../docs/receipts.md")
	if err != nil {
		t.Fatal(err)
	}
	for i, block := range strings.Split(string(page), "```") {
		if i%2 == 1 && strings.Contains(block, phrase) {
			_, commands, _ := strings.Cut(block, "\n")
			if _, job, isJob := strings.Cut(commands, "- run: "); isJob {
				return job
			}
			return commands
		}
	}
	t.Fatalf("the manual has no commands with %q", phrase)
	return ""
}
