package agenttest

import (
	_ "embed"
	"os"
	"testing"

	"belay/internal/testenv"
)

//go:embed machine.sh
var machineScript string

// Main is a TestMain that runs the tests on their own network, home and /etc.
func Main(m *testing.M) { testenv.Isolate(m, machineScript) }

// Require makes requirements Codex's managed policy until the test ends. The
// file is shared, so the test must not be parallel.
func Require(t testing.TB, requirements string) {
	t.Helper()
	const path = "/etc/codex/requirements.toml"
	if _, err := os.Stat("/etc/codex/private"); err != nil {
		t.Fatal("the test must run under agenttest.Main, or it would change this machine's /etc")
	}
	before, err := os.ReadFile(path)
	if err == nil {
		err = os.WriteFile(path, []byte(requirements+"\n"+string(before)), 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := os.WriteFile(path, before, 0o644); err != nil {
			t.Error(err)
		}
	})
}
