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
	"belay/internal/agent/agenttest"
	"belay/internal/proc"
	"belay/internal/sandbox"
	"belay/internal/scripted"
	"belay/internal/testenv"
)

// linger is a command that runs for minutes, and that processes can find.
func (f *fixture) linger() string { return "env FIXTURE=" + f.home + " sleep 600" }

// processes gives the command line of each live process of the fixture's, by id.
func (f *fixture) processes() map[int]string {
	found := map[int]string{}
	dirs, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range dirs {
		if strings.Contains(read(dir, "environ"), "="+f.home) {
			id, _ := strconv.Atoi(filepath.Base(dir))
			found[id] = strings.ReplaceAll(read(dir, "cmdline"), "\x00", " ")
		}
	}
	return found
}

func (f *fixture) lingering() bool {
	return slices.Contains(slices.Collect(maps.Values(f.processes())), "sleep 600 ")
}

func TestNoCommandOutlivesItsTurn(t *testing.T) {
	t.Parallel()
	var f *fixture
	var cancel atomic.Pointer[context.CancelFunc]
	f = start(t, func(r scripted.Request) scripted.Reply {
		if r.Step == 0 {
			return scripted.Background(f.linger())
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
	thread := f.open(f.worker())
	spec := agenttest.Spec(t, agenttest.Confiner(t, sandbox.Off), f.home)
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
	var f *fixture
	f = start(t, func(scripted.Request) scripted.Reply {
		asked <- struct{}{}
		return scripted.Shell(f.linger())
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
}

func TestSubAgentsAreCountedStoppedAndUnloaded(t *testing.T) {
	t.Parallel()
	var f *fixture
	waiting := make(chan struct{})
	f = start(t, func(r scripted.Request) scripted.Reply {
		switch {
		case r.Model == "gpt-6-luna" && r.Step == 0:
			return scripted.Background(f.linger())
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
	c := f.conns[remoteOnly]
	eventually(t, "every thread is unloaded and forgotten", func() bool {
		loaded, err := list[string](t.Context(), c, "thread/loaded/list", listParams{})
		c.mu.Lock()
		defer c.mu.Unlock()
		return err == nil && len(loaded)+len(c.members)+len(c.unclaimed) == 0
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
			return scripted.Background(f.linger())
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
	thread.Close()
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
	if home := os.Getenv("BELAY_TEST_HOME"); home != "" {
		codex := sandbox.Codex{Path: testenv.Codex(t), Env: []string{"CODEX_HOME=" + filepath.Join(home, ".codex")}}
		f := &fixture{TB: t, Server: New(Options{Codex: codex}), home: home, confiner: agenttest.Confiner(t, "")}
		spec := f.worker()
		spec.Integrations = []string{"tools"}
		f.ask(f.open(spec), "go")
		return
	}
	t.Parallel()
	var f *fixture
	f = start(t, func(scripted.Request) scripted.Reply { return scripted.Shell(f.linger()) }, "", mcpTable("tools"))
	must(t, f.Close())
	belay, err := proc.Start(t.Context(), proc.Cmd{
		Args: []string{os.Args[0], "-test.run=^" + t.Name() + "$"},
		Env:  append(os.Environ(), "BELAY_TEST_HOME="+f.home, "TMPDIR="+t.TempDir()),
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
