//go:build unix

package runstore

import (
	"os"
	"os/exec"
	"testing"
	"testing/synctest"
	"time"

	"belay/internal/git"
	"belay/internal/run"
)

func TestLive(t *testing.T) {
	ended := exec.Command("true")
	if err := ended.Run(); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		driver  int
		heldFor time.Duration
		want    bool
	}{
		"a driver that is about to end":                 {os.Getpid(), lockTimeout / 10, true},
		"the child of a killed driver":                  {ended.Process.Pid, lockTimeout / 10, false},
		"a driver that is in another process namespace": {ended.Process.Pid, time.Hour, true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				store, r := New(&git.Repo{CommonDir: t.TempDir()}, Keys{}), run.New("a1b2c3d4")
				r.Driver = &run.Started{PID: c.driver}
				unlock, err := store.Ledger(r).Lock(t.Context())
				if err != nil {
					t.Fatal(err)
				}
				defer unlock()
				defer time.AfterFunc(c.heldFor, unlock).Stop()
				if got := store.Live(r); got != c.want {
					t.Errorf("Live = %t, want %t", got, c.want)
				}
			})
		})
	}
}
