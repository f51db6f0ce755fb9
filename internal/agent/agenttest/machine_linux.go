package agenttest

import (
	_ "embed"
	"os"
	"testing"

	"belay/internal/proc"
	"belay/internal/testenv"
)

//go:embed machine.sh
var machineScript string

// dropped is set in a test's process that AsUser started.
const dropped = "BELAY_TEST_NOT_ROOT"

// Main is a TestMain that runs the tests as root of their own network, home and /etc.
func Main(m *testing.M) {
	if os.Getenv(dropped) != "" {
		os.Exit(m.Run())
	}
	testenv.Isolate(m, machineScript)
}

// AsUser runs the body of a top-level test in a process whose user is not root.
func AsUser(t *testing.T, body func()) {
	t.Helper()
	if os.Getenv(dropped) != "" {
		body()
		return
	}
	out, err := proc.Output(t.Context(), proc.Cmd{
		Args: []string{"unshare", "--user", "--map-user=1000", "--map-group=1000", os.Args[0], "-test.run=^" + t.Name() + "$"},
		Env:  append(os.Environ(), dropped+"=1"),
	})
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

// Require makes requirements Codex's managed policy until the test ends. The
// file is shared, so the test must not be parallel.
func Require(t testing.TB, requirements string) {
	t.Helper()
	const path = "/etc/codex/requirements.toml"
	requirePrivateEtc(t)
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

// Manage makes settings Codex's managed configuration until the test ends. The test must not be parallel.
func Manage(t testing.TB, settings string) {
	t.Helper()
	const path = "/etc/codex/managed_config.toml"
	requirePrivateEtc(t)
	if err := os.WriteFile(path, []byte(settings), 0o644); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.Remove(path) })
}

func requirePrivateEtc(t testing.TB) {
	t.Helper()
	if _, err := os.Stat("/etc/codex/private"); err != nil {
		t.Fatal("the test must run under agenttest.Main, or it would change this machine's /etc")
	}
}
