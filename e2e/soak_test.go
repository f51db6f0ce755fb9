//go:build unix

package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"belay/internal/git"
	"belay/internal/run"
	"belay/internal/testenv"
)

var (
	kills    = flag.Int("kills", 4, "how many blows TestKills deals")
	killSeed = flag.Uint64("seed", 1, "of the moments at which TestKills strikes")
)

// TestKills ends belay, Codex or a sandbox at random moments of a parallel plan, of its
// setup, of the answer to its question and of its merge, and each time goes on.
func TestKills(t *testing.T) {
	t.Parallel()
	codex := testenv.Codex(t)
	s := &soak{random: rand.New(rand.NewPCG(*killSeed, 0)), blows: map[string]int{}, after: map[string]int{}}
	t.Cleanup(func() {
		t.Logf("seed %d: %d blows in %d runs: %v; what came before each: %v", *killSeed, s.dealt, s.runs, s.blows, s.after)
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

	disturb      bool
	dealt, runs  int
	blows, after map[string]int
}

func (s *soak) all(ts *script, _ bool, _ []string) {
	s.ts = ts
	want := s.oneRun()
	for s.disturb = true; s.dealt < *kills; {
		s.runs++
		if s.oneRun() != want {
			ts.Fatalf("the final tree is not that of the undisturbed run, %s", want)
		}
	}
}

// oneRun carries the plan to its end, merges it, and gives the final tree.
func (s *soak) oneRun() string {
	asked := len(worldOf(s.ts).server.Requests())
	// A new command makes the setup run again.
	s.ts.Check(os.WriteFile(s.ts.MkAbs("belay.toml"), fmt.Appendf(nil, "setup = ['sh setup.sh %d']\n", s.runs), 0o600))
	var status run.Status
	s.decode(&status, "plan", "--plan", "../plan.yaml", "--json")
	id, gates := status.ID, map[string]string{}
	for first := true; status.State != run.StateFinalized; first = false {
		when := s.afterEvents()
		if first && s.random.IntN(2) == 0 {
			when = duringSetup
		}
		struck := s.strike(when, []string{killBelay, killBelay, killBelay, ctrlC, killCodex, killSandbox}, "resume", id, "--yes", "--json")
		status = s.status(id)
		if status.State == run.StateRunning || status.State == run.StateBlocked || !struck && status.State != run.StateFinalized && !asks(status) {
			s.ts.Fatalf("the run is %s: %s", status.State, status.Reason)
		}
		awaitNoOrphans(s.ts)
		for _, step := range status.Steps {
			if had := gates[step.ID]; had != "" && git.Hash(had) != step.Commit {
				s.ts.Fatalf("step %s lost its gate, %s", step.ID, had)
			}
			gates[step.ID] = string(step.Commit)
		}
		// Each try has longer, so that a slow machine gets through too.
		for longest := 100 * time.Millisecond; asks(status); status, longest = s.status(id), 2*longest {
			s.strike(s.within(longest, "answer"), []string{killBelay}, "answer", id, "Go right ahead", "--yes")
		}
	}
	s.audit(status, gates, asked)
	return s.merge(status)
}

func (s *soak) status(id string) (status run.Status) {
	s.decode(&status, "status", id, "--json")
	return status
}

func asks(status run.Status) bool {
	for _, step := range status.Steps {
		if step.Question != nil {
			return true
		}
	}
	return false
}

// merge has the run merged into the checkout, gives the tree of that, and then puts the checkout back.
func (s *soak) merge(status run.Status) string {
	blows := []string{killBelay, killBelay, ctrlC}
	for longest := 200 * time.Millisecond; s.strike(s.within(longest, "merge"), blows, "finalize", status.ID, "--merge", "--yes"); longest *= 2 {
		awaitNoOrphans(s.ts)
	}
	head, tip := s.output("git", "rev-parse", "HEAD"), s.output("git", "rev-parse", status.Branch)
	if changes := s.output("git", "status", "--porcelain"); head != tip || changes != "" {
		s.ts.Fatalf("after the merge HEAD is %s, the run's branch is %s, and the checkout has the changes %q", head, tip, changes)
	}
	tree := s.output("git", "rev-parse", "HEAD^{tree}")
	s.output("git", "reset", "--hard", string(status.Base))
	return tree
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
		Data struct {
			Agent, Step, Outcome string
			Question             *run.Question
			Results              run.Results
		}
	}
	s.decode(&history, "history", status.ID, "--json")
	finished, started := map[string]int{}, 0
	for _, e := range history {
		switch {
		case e.Kind == "turn_started":
			started++
		case e.Kind == "turn_ended" && e.Data.Outcome == string(run.Answer):
			finished[e.Data.Agent]++
		case e.Kind == "worked" && e.Data.Question != nil:
			finished[e.Data.Step]-- // A turn that asks is no attempt.
		case e.Kind == "checked" && !wasKilled(e.Data.Results):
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
		s.ts.Fatalf("finished %v, want %v; the model saw %d turns, and the journal %d\n%s", finished, want, len(turns), started, s.output("belay", "history", status.ID))
	}
	receipt := filepath.Join(s.ts.Getenv("WORK"), "receipt.json")
	s.output("belay", "receipt", status.ID, "--format", "dsse", "-o", receipt)
	s.output("belay", "verify", receipt)
	s.ts.Check(os.Remove(receipt))
}

// wasKilled reports checks that a blow ended before they gave a verdict, which must run again.
func wasKilled(results run.Results) bool {
	failure := results.Failure()
	return failure != nil && failure.Obstacle != nil && failure.Obstacle.Kind == run.Killed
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
