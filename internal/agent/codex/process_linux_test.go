package codex

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"belay/internal/agent"
	"belay/internal/proc"
	"belay/internal/sandbox"
	"belay/internal/scripted"
)

const linger = "sleep 600"

// processes gives the command line of each live process with the fixture's HOME, by id.
func (f *fixture) processes() map[int]string {
	found := map[int]string{}
	dirs, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range dirs {
		if slices.Contains(strings.Split(read(dir, "environ"), "\x00"), "HOME="+f.home) {
			id, _ := strconv.Atoi(filepath.Base(dir))
			found[id] = strings.ReplaceAll(read(dir, "cmdline"), "\x00", " ")
		}
	}
	return found
}

func (f *fixture) lingering() bool {
	return slices.Contains(slices.Collect(maps.Values(f.processes())), "sleep 600 ")
}

func eventually(t testing.TB, what string, ok func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !ok(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Errorf("gave up waiting until %s", what)
			return
		}
	}
}

func TestNoCommandOutlivesItsTurn(t *testing.T) {
	t.Parallel()
	var f *fixture
	var cancel atomic.Pointer[context.CancelFunc]
	f = start(t, func(r scripted.Request) scripted.Reply {
		if r.Step == 0 {
			return scripted.Background(linger)
		}
		eventually(t, "the command runs", f.lingering)
		switch r.Prompt {
		case "fail":
			return scripted.ServerError()
		case "cancel":
			(*cancel.Load())()
			return scripted.Hang()
		}
		return scripted.Say("done")
	}, "", "")
	spec := f.worker()
	thread := f.open(spec)
	spec.Sandbox.Off = true
	for _, c := range []struct {
		thread agent.Thread
		prompt string
	}{{thread, "finish"}, {thread, "fail"}, {thread, "cancel"}, {f.open(spec), "finish"}} {
		ctx, stop := context.WithCancel(t.Context())
		cancel.Store(&stop)
		o := take(ctx, c.thread, agent.Turn{Prompt: c.prompt})
		if f.lingering() || (o.err == nil) != (c.prompt == "finish") {
			t.Errorf("%s: error %v, processes %v", c.prompt, o.err, f.processes())
		}
	}
}

func TestCancellingAsACommandStartsLeavesNothing(t *testing.T) {
	t.Parallel()
	asked := make(chan struct{}, 1)
	f := start(t, func(scripted.Request) scripted.Reply {
		asked <- struct{}{}
		return scripted.Shell(linger)
	}, "", "")
	thread := f.open(f.worker())
	for _, delay := range []int{10, 40, 100, 400} {
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			<-asked
			time.AfterFunc(time.Duration(delay)*time.Millisecond, cancel)
		}()
		if o := take(ctx, thread, agent.Turn{Prompt: "go"}); !errors.Is(o.err, context.Canceled) || f.lingering() {
			t.Errorf("after %d ms: error %v, processes %v", delay, o.err, f.processes())
		}
	}
	must(t, f.conn.endCommands(t.Context(), "01a20000-0000-7000-8000-000000000000"))
}

func TestSubAgentsAreCountedStoppedAndUnloaded(t *testing.T) {
	t.Parallel()
	var f *fixture
	waiting := make(chan struct{})
	f = start(t, func(r scripted.Request) scripted.Reply {
		switch {
		case r.Model == "gpt-6-luna" && r.Step == 0:
			return scripted.Background(linger)
		case r.Model == "gpt-6-luna":
			close(waiting)
			return scripted.Hang()
		case r.Step == 0:
			return scripted.Spawn("helper", "help", "gpt-6-luna")
		}
		eventually(t, "the sub-agent works", func() bool { return isClosed(waiting) && f.lingering() })
		return scripted.Say("mine")
	}, "", "")
	thread := f.open(f.worker())
	o := f.ask(thread, "go")
	if o.answer != "mine" || f.lingering() || !maps.Equal(o.requests(), map[string]int64{"gpt-6.3-astra": 2, "gpt-6-luna": 1}) {
		t.Errorf("outcome %+v, processes %v", o, f.processes())
	}
	thread.Close()
	eventually(t, "every thread is unloaded and forgotten", func() bool {
		loaded, err := list[string](t.Context(), f.conn, "thread/loaded/list", listParams{})
		f.conn.mu.Lock()
		defer f.conn.mu.Unlock()
		return err == nil && len(loaded)+len(f.conn.members)+len(f.conn.unclaimed) == 0
	})
}

func TestADeadCodexIsTransientAndRestarts(t *testing.T) {
	t.Parallel()
	var f *fixture
	f = start(t, func(r scripted.Request) scripted.Reply {
		if r.Prompt == "again" {
			return scripted.Say("back")
		}
		if r.Step == 0 {
			return scripted.Background(linger)
		}
		eventually(t, "the command runs", f.lingering)
		for id, command := range f.processes() {
			if strings.Contains(command, " app-server ") {
				_ = syscall.Kill(id, syscall.SIGKILL)
			}
		}
		return scripted.Hang()
	}, "", "")
	spec := f.worker()
	spec.Keep = true
	thread := f.open(spec)
	for range 2 {
		if o := take(t.Context(), thread, agent.Turn{Prompt: "FIRST"}); faultKind(o.err) != agent.Transient {
			t.Fatalf("a killed Codex gave %v", o.err)
		}
	}
	spec.Resume = thread.ID()
	thread = f.open(spec)
	f.ask(thread, "again")
	has(t, string(f.last(thread).Body), "FIRST")

	must(t, f.Close())
	eventually(t, "no process is left", func() bool { return len(f.processes()) == 0 })
	if _, err := f.Open(t.Context(), spec); !errors.Is(err, errClosed) {
		t.Errorf("Open after Close gave %v", err)
	}
}

// TestNothingOutlivesAKilledBelay runs itself again to have a process to kill.
func TestNothingOutlivesAKilledBelay(t *testing.T) {
	if dir := os.Getenv("BELAY_TEST_WORKTREE"); dir != "" {
		f := &fixture{TB: t, Server: New(Options{Codex: sandbox.Codex{Path: os.Getenv("BELAY_TEST_CODEX")}})}
		f.ask(f.open(agent.Spec{Sandbox: sandbox.Policy{Dir: dir, Write: true}}), "go")
		return
	}
	t.Parallel()
	f := start(t, steps(scripted.Shell(linger)), "", mcpTable("tools"))
	must(t, f.Close())
	belay, err := proc.Start(t.Context(), proc.Cmd{
		Args: []string{os.Args[0], "-test.run=^" + t.Name() + "$"},
		Env: slices.Concat(os.Environ(), f.options.Codex.Env,
			[]string{"BELAY_TEST_WORKTREE=" + f.worker().Sandbox.Dir, "BELAY_TEST_CODEX=" + f.options.Codex.Path, "TMPDIR=" + t.TempDir()}),
	})
	must(t, err)
	eventually(t, "the command runs", f.lingering)
	for id, command := range f.processes() {
		if strings.HasPrefix(command, os.Args[0]) {
			must(t, syscall.Kill(id, syscall.SIGKILL))
		}
	}
	eventually(t, "no process is left", func() bool { return len(f.processes()) == 0 })
	if code, _ := proc.ExitCode(belay.Wait()); code != -1 {
		t.Errorf("belay was not killed, but exited with %d", code)
	}
}
