//go:build unix

package e2e

import (
	"bufio"
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"belay/internal/run"
	"belay/internal/testenv"
)

var (
	kills    = flag.Int("kills", 4, "how often TestKills sends SIGKILL")
	killSeed = flag.Uint64("seed", 1, "of the moments at which TestKills strikes")
)

// TestKills ends belay at random moments of a parallel plan, and resumes it. One
// blow in five is a terminal's Ctrl-C, which is not counted as a kill.
func TestKills(t *testing.T) {
	t.Parallel()
	codex := testenv.Codex(t)
	s := &soak{random: rand.New(rand.NewPCG(*killSeed, 0)), after: map[string]int{}}
	t.Cleanup(func() {
		t.Logf("seed %d: %d kills and %d interrupts in %d runs; the last event before each: %v", *killSeed, s.kills, s.interrupts, s.runs, s.after)
	})
	testscript.Run(t, testscript.Params{
		Files:       []string{"testdata/soak/kills.txtar"},
		WorkdirRoot: testenv.Home(t),
		Cmds:        map[string]func(*script, bool, []string){"soak": s.all},
		Setup: func(env *testscript.Env) error {
			err := setUp(env, codex)
			s.env = env.Vars
			return err
		},
	})
}

type soak struct {
	ts     *script
	env    []string
	random *rand.Rand

	kills, interrupts, runs int
	after                   map[string]int
}

func (s *soak) all(ts *script, _ bool, _ []string) {
	s.ts = ts
	want := s.oneRun(false)
	for s.kills < *kills {
		if s.runs++; s.oneRun(true) != want {
			ts.Fatalf("the final tree is not that of the undisturbed run, %s", want)
		}
	}
}

// oneRun carries the plan to its end, and gives the final tree.
func (s *soak) oneRun(disturb bool) string {
	asked := len(worldOf(s.ts).server.Requests())
	var status run.Status
	s.decode(&status, "plan", "--plan", "../plan.yaml", "--json")
	gates := map[string]string{}
	for status.State != run.StateFinalized {
		struck := s.resume(status.ID, disturb && s.kills < *kills)
		s.decode(&status, "status", status.ID, "--json")
		if status.State == run.StateRunning || status.State == run.StateBlocked || !struck && status.State != run.StateFinalized {
			s.ts.Fatalf("the run is %s: %s", status.State, status.Reason)
		}
		awaitNoOrphans(s.ts)
		for _, step := range status.Steps {
			if had := gates[step.ID]; had != "" && had != step.Commit {
				s.ts.Fatalf("step %s lost its gate, %s", step.ID, had)
			}
			gates[step.ID] = step.Commit
		}
	}
	s.audit(status, gates, asked)
	return s.output("git", "rev-parse", status.Branch+"^{tree}")
}

// resume strikes a short while after a random number of events, if the run lasts that long.
func (s *soak) resume(id string, disturb bool) (struck bool) {
	const mostEvents, longest = 30, 60 * time.Millisecond
	events, delay, interrupt := s.random.IntN(mostEvents), time.Duration(s.random.Int64N(int64(longest))), s.random.IntN(5) == 0
	var stderr bytes.Buffer
	cmd := s.command("belay", "resume", id, "--yes", "--json")
	cmd.Stderr, cmd.SysProcAttr = &stderr, &syscall.SysProcAttr{Setpgid: true}
	stdout, err := cmd.StdoutPipe()
	s.ts.Check(err)
	s.ts.Check(cmd.Start())
	defer time.AfterFunc(2*patience, func() { _ = cmd.Process.Signal(syscall.SIGQUIT) }).Stop()

	last := struct{ Kind string }{"none"}
	if disturb {
		for lines := bufio.NewScanner(stdout); events > 0 && lines.Scan(); events-- {
			s.ts.Check(json.Unmarshal(lines.Bytes(), &last))
		}
		time.Sleep(delay)
		if interrupt {
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGINT) // it may have ended
		} else {
			_ = cmd.Process.Kill()
		}
	}
	_, _ = io.Copy(io.Discard, stdout)
	err = cmd.Wait()
	switch ended := cmd.ProcessState.Sys().(syscall.WaitStatus); {
	case err == nil:
		return false
	case disturb && ended.Signal() == syscall.SIGKILL:
		s.kills++
	case disturb && (ended.ExitStatus() == 130 || ended.Signal() == syscall.SIGINT):
		s.interrupts++
	default:
		s.ts.Fatalf("belay resume: %v\n%s\n%s", err, &stderr, s.output("belay", "history", id))
	}
	s.after[last.Kind]++
	return true
}

// audit holds the branch, the journal and what the model saw to one commit a step, and no finished work done twice.
func (s *soak) audit(status run.Status, gates map[string]string, asked int) {
	landed := map[string]string{}
	for line := range strings.Lines(s.output("git", "log", "--format=%(trailers:key=Belay-Step,valueonly,separator=) %H", "main.."+status.Branch)) {
		step, commit, _ := strings.Cut(strings.TrimSpace(line), " ")
		landed[step] += commit
	}
	if !maps.Equal(landed, gates) {
		s.ts.Fatalf("the branch has %v, and the gates are %v", landed, gates)
	}

	var history []struct {
		Kind string
		Data struct{ Agent, Step, Outcome string }
	}
	s.decode(&history, "history", status.ID, "--json")
	finished, started := map[string]int{}, 0
	for _, e := range history {
		switch {
		case e.Kind == "turn_started":
			started++
		case e.Kind == "turn_ended" && e.Data.Outcome == string(run.Answer):
			finished[e.Data.Agent]++
		case e.Kind == "checked":
			finished[e.Data.Step+":check"]++
		}
	}
	want := map[string]int{"final:check": 1, "final:review": 1}
	for _, step := range status.Steps {
		want[step.ID], want[step.ID+":check"], want[step.ID+":review"] = step.Attempts, step.Attempts, 1
		// A draft that was cut short is finished by the same attempt.
		if step.Attempts != 1 && (step.ID != "draft" || step.Attempts != 2) {
			s.ts.Fatalf("step %s took %d attempts", step.ID, step.Attempts)
		}
	}
	turns := map[string]bool{}
	for _, r := range worldOf(s.ts).server.Requests()[asked:] {
		turns[r.TurnID] = true
	}
	if !maps.Equal(finished, want) || len(turns) > started {
		s.ts.Fatalf("finished %v, want %v; the model saw %d turns, and the journal %d", finished, want, len(turns), started)
	}
	receipt := filepath.Join(s.ts.Getenv("WORK"), "receipt.json")
	s.output("belay", "receipt", status.ID, "--format", "dsse", "-o", receipt)
	s.output("belay", "verify", receipt)
	s.ts.Check(os.Remove(receipt))
}

func (s *soak) command(program string, args ...string) *exec.Cmd {
	if program == "belay" {
		program = filepath.Join(binDir, program)
	}
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = s.ts.MkAbs("."), s.env
	return cmd
}

func (s *soak) output(program string, args ...string) string {
	out, err := s.command(program, args...).CombinedOutput()
	if err != nil {
		s.ts.Check(fmt.Errorf("%s %v: %w\n%s", program, args, err, out))
	}
	return string(out)
}

func (s *soak) decode(into any, args ...string) {
	s.ts.Check(json.Unmarshal([]byte(s.output("belay", args...)), into))
}
