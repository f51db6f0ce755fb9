package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestAMistypedAssertionFails(t *testing.T) {
	for line, want := range map[string]string{
		"json steps.0.state gated":     "",
		"! json steps.0.state blocked": "",
		"json steps.0.worktree absent": "",
		"! saw reviewer .":             "",
		"threads any 0":                "",

		"! json steps.0.stat blocked":  "there is no steps.0.stat",
		"! json steps.1.state blocked": "there is no steps.1",
		"json step '.*'":               "there is no step",
		"json steps.0.wortree absent":  "there is no optional member",
		"json step.0.worktree absent":  "there is no step",
		"json steps.0.state absent":    `steps.0.state is "gated"`,
		"keep ID ide":                  "there is no ide",
		"! saw reviewr .":              "there is no role",
		"! sent workers .":             "there is no role",
		"sent -count=0 nobody .":       "there is no role",
		"threads nobody 0":             "there is no role",
		"models nobody '.*'":           "there is no role",
		"! sent worker two words":      "usage",
		"! sent -count=1 worker .":     "usage",
		"! json steps.0.state a b":     "usage",
		"! threads worker 0":           "cannot be negated",
	} {
		file := filepath.Join(t.TempDir(), "script.txtar")
		source := "exec cat $WORK/status\n" + line + "\n-- status --\n" + `{"steps":[{"state":"gated"}]}` + "\n"
		if err := os.WriteFile(file, []byte(source), 0o600); err != nil {
			t.Fatal(err)
		}
		var got outcome
		testscript.RunT(&got, testscript.Params{
			Files: []string{file}, WorkdirRoot: t.TempDir(), Cmds: commands(),
			Setup: func(env *testscript.Env) error { return setUp(env, "") },
		})
		if got.failed != (want != "") || !strings.Contains(got.log, want) {
			t.Errorf("%s: want %q, got:\n%s", line, want, got.log)
		}
	}
}

// outcome is a testscript.T that records a script's failure, and does not fail the test.
type outcome struct {
	failed bool
	log    string
}

func (o *outcome) Log(args ...any)   { o.log += fmt.Sprintln(args...) }
func (o *outcome) Fatal(args ...any) { o.Log(args...); o.FailNow() }
func (o *outcome) Skip(args ...any)  { o.Fatal(args...) }
func (o *outcome) FailNow()          { o.failed = true; runtime.Goexit() }
func (*outcome) Parallel()           {}
func (*outcome) Verbose() bool       { return false }

func (o *outcome) Run(_ string, script func(testscript.T)) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		script(o)
	}()
	<-done
}
