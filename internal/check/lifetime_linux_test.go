package check

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"belay/internal/proc"
)

// holder starts a grandchild that keeps the output pipe and a lock, and waits until it has.
const holder = `(flock lock sh -c 'touch held; sleep 600' &); until [ -e held ]; do sleep 0.01; done; echo started; `

func (s *world) awaitHolder() {
	eventually(s, "the command has started", func() bool { return exists(filepath.Join(s.policy.Dir, "held")) })
}

func (s *world) awaitNoSurvivor() {
	lock, err := os.Open(filepath.Join(s.policy.Dir, "lock"))
	if err != nil {
		s.Fatal(err)
	}
	defer lock.Close()
	eventually(s, "the command's children are dead", func() bool { return syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil })
}

func TestChildrenEndWithTheCommand(t *testing.T) {
	inEveryMode(t, func(s *world) {
		if got := s.pass(holder); got != "started\n" {
			s.Errorf("got %q", got)
		}
		s.awaitNoSurvivor()
	})
}

func TestTimeoutKillsTheTree(t *testing.T) {
	inEveryMode(t, func(s *world) {
		req := s.request(holder + "sleep 600")
		// A loaded machine may need longer to start the grandchild.
		for req.Timeout = 200 * time.Millisecond; !exists(filepath.Join(s.policy.Dir, "held")); req.Timeout *= 2 {
			result, err := Run(s.Context(), req)
			if err != nil || !result.TimedOut || result.Passed() || !strings.Contains(result.Tail, "its time limit") {
				s.Fatal(result, err)
			}
		}
		s.awaitNoSurvivor()
	})
}

func TestInterruptIsNoResult(t *testing.T) {
	inEveryMode(t, func(s *world) {
		ctx, cancel := context.WithCancel(s.Context())
		defer cancel()
		ended := make(chan error, 1)
		go func() {
			_, err := Run(ctx, s.request(holder+"sleep 600"))
			ended <- err
		}()
		s.awaitHolder()
		cancel()
		if err := <-ended; !errors.Is(err, context.Canceled) {
			s.Errorf("got %v", err)
		}
		s.awaitNoSurvivor()
	})
}

func TestNothingSurvivesSIGKILL(t *testing.T) {
	if encoded := os.Getenv("BELAY_TEST_JOB"); encoded != "" {
		var req Request
		if err := json.Unmarshal([]byte(encoded), &req); err != nil {
			t.Fatal(err)
		}
		req.Confiner = newConfiner(t, req.Sandbox)
		t.Fatal(Run(t.Context(), req))
	}
	inEveryMode(t, func(s *world) {
		encoded, _ := json.Marshal(Request{Command: holder + "sleep 600", Sandbox: s.policy})
		ctx, kill := context.WithCancel(s.Context())
		defer kill()
		belay, err := proc.Start(ctx, proc.Cmd{
			Args: []string{os.Args[0], "-test.run=^TestNothingSurvivesSIGKILL$"},
			Env:  append(os.Environ(), "BELAY_TEST_JOB="+string(encoded)),
		})
		if err != nil {
			s.Fatal(err)
		}
		s.awaitHolder()
		kill() // its own group only: the check is in another
		_ = belay.Wait()
		s.awaitNoSurvivor()
	})
}

func TestFullDiskIsNoResult(t *testing.T) {
	s := newWorld(t)
	req := s.request("echo output; sleep 600")
	req.Log = "/dev/full"
	if _, err := Run(t.Context(), req); !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("got %v", err)
	}
}
