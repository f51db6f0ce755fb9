package engine_test

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"belay/internal/engine"
	"belay/internal/git/gittest"
	"belay/internal/plan"
	"belay/internal/problem"
	"belay/internal/proposal"
	"belay/internal/run"
	"belay/internal/scripted/play"
)

var seeds = flag.Int("seeds", 16, "how many random plans to run")

func TestMain(m *testing.M) {
	gittest.Isolate()
	dir := gittest.Must(os.MkdirTemp("", "belay-engine"))
	os.Setenv("XDG_CONFIG_HOME", dir+"/config")
	os.Setenv("XDG_CACHE_HOME", dir+"/cache")
	code := m.Run()
	os.RemoveAll(dir)
	os.Exit(code)
}

// randomPlan gives a graph of steps, and a play in which each has its share of trouble before it succeeds.
func randomPlan(random *rand.Rand) (p plan.Plan, script string) {
	p.Goal = "Write the files"
	for i := range 2 + random.IntN(5) {
		id := fmt.Sprint("s", i)
		step := plan.Step{ID: id, Goal: "Write " + id, Scope: []string{id}, Checks: []plan.Check{{Run: "grep -q good " + id}}, Human: random.IntN(6) == 0}
		for _, earlier := range p.Steps {
			if random.IntN(4) == 0 {
				step.Needs = append(step.Needs, earlier.ID)
			}
		}
		if random.IntN(2) == 0 {
			step.Scope = append(step.Scope, fmt.Sprint("shared", random.IntN(2)))
		}
		p.Steps = append(p.Steps, step)

		worker, reviewer := "worker Step "+id+"\n  ", "reviewer Goal: Write "+id+"\n  "
		for range random.IntN(3) {
			script += []string{
				worker + "patch " + id + " bad\n",
				worker + "say Nothing.\n",
				strings.Repeat(worker+"fail outage\n", 1+random.IntN(4)),
				reviewer + "verdict REVISE blocking No.\n",
				reviewer + "verdict HUMAN Unsure.\n",
				strings.Repeat(reviewer+"say No verdict.\n", 1+random.IntN(3)),
			}[random.IntN(6)]
		}
		script += worker + "sh echo good >> " + id + "; for f in shared0 shared1 stray; do echo " + id + " > $f; done\n" + reviewer + "verdict PASS\n"
	}
	return p, script
}

func asJSON(value any) string { return string(gittest.Must(json.Marshal(value))) }

// asWorkflow writes a script that asks for a plan's steps, each once those that it needs are done.
func asWorkflow(t *testing.T, p plan.Plan) string {
	source := `export const meta = {name: "files", description: "Write the files", scope: ["s*"], checks: ["for f in s[0-9]; do grep -q good $f; done"]}; const calls = {};`
	for _, s := range p.Steps {
		source += fmt.Sprintf("\ncalls.%s = Promise.all(%s.map(id => calls[id])).then(() => step({label: %q, goal: %q, scope: %s, human: %t}))",
			s.ID, asJSON(append([]string{}, s.Needs...)), s.ID, s.Goal, asJSON(s.Scope), s.Human)
	}
	file := filepath.Join(t.TempDir(), "files.js")
	gittest.OK(t, os.WriteFile(file, []byte(source+"\nreturn (await Promise.all(Object.values(calls))).length"), 0o600))
	return file
}

// invariants are what must hold at every event.
func invariants(t *testing.T, parallel *int) func(engine.Update) {
	return func(u engine.Update) {
		if u.Event == nil {
			return
		}
		r := u.Run
		if r.Ops > r.MaxOps() {
			t.Errorf("%d operations of %d", r.Ops, r.MaxOps())
		}
		switch b := u.Event.Body.(type) {
		case *run.TurnStarted:
			step := r.Step(b.Step)
			if i := slices.IndexFunc(step.Needs, func(id string) bool { return r.Step(id).Gate == nil }); i >= 0 {
				t.Errorf("%s started before %s was gated", b.Agent, step.Needs[i])
			}
			if b.Role == run.Worker && step.Left(r.Contract.Budget) <= 0 {
				t.Errorf("%s has no repair left", b.Agent)
			}
			running := slices.DeleteFunc(slices.Clone(r.Agents), func(a *run.Agent) bool { return a.State != run.AgentRunning })
			if len(running) > *parallel {
				t.Errorf("%d agents run at once, and the limit is %d", len(running), *parallel)
			}
		case *run.Gated:
			step := r.Step(b.Gate.Step)
			a := step.Last()
			results := a.Checked.Results
			if b.Gate.Parent != a.Base {
				results = a.Combined.Results
			}
			if len(results) == 0 || slices.ContainsFunc(results, func(c run.CheckResult) bool { return !c.Passed || c.Tree != b.Gate.Tree }) {
				t.Errorf("%s landed a tree that did not pass: %+v", step.ID, results)
			}
			decision := a.Reviewed.Verdict.Decision
			if decision == run.Revise || (step.Human || decision == run.Human) && (a.Answered == nil || !a.Answered.Approve) {
				t.Errorf("%s landed on %s, with the answer %v", step.ID, decision, a.Answered)
			}
		}
	}
}

// Whatever goes wrong, the invariants hold, each stop is a named state with a
// next command, and a person who answers each stop gets to the end.
func TestRandomPlans(t *testing.T) {
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random, ctx := rand.New(rand.NewPCG(seed, 0)), t.Context()
			p, script := randomPlan(random)
			source := asJSON(p)
			repo := gittest.New(t, "put README")
			standIn := play.StandIn{Play: gittest.Must(play.Parse(script, t.TempDir()))}
			simulated := func(o *engine.Options) { o.StandIn, o.Settings.Sandbox.Off = standIn, true }
			e := gittest.Must(engine.OpenWith(ctx, repo.Root, simulated))
			defer e.Close()
			var order engine.Order
			var meddle func(*run.Event) // is called for each event of a command
			check := invariants(t, &order.Bounds.Parallel)
			e.Yes, e.Backoff, e.Observe = true, time.Microsecond, func(u engine.Update) {
				check(u)
				if u.Event != nil && meddle != nil {
					meddle(u.Event)
				}
			}

			terms := proposal.Terms{Repairs: new(random.IntN(3)), Ops: random.IntN(2) * (1 + random.IntN(10))}
			request := proposal.Request{PlanText: source, Terms: terms}
			if seed%4 == 3 {
				request = proposal.Request{Workflow: asWorkflow(t, p), Terms: terms}
			}
			r := gittest.Must(e.Propose(ctx, request))
			other := gittest.Must(engine.OpenWith(ctx, repo.Root, simulated))
			defer other.Close()
			other.Yes = true
			for commands := 0; r.Finalized == nil; commands++ {
				order.Bounds = run.Bounds{Parallel: 1 + random.IntN(4), Steps: random.IntN(4), Jobs: random.IntN(3)}
				before := len(r.Gates)
				var err error
				meddle = nil
				if r.Contract.Workflow == nil && random.IntN(4) == 0 {
					r = revise(t, e, r, random)
				}
				if commands < 20 && random.IntN(3) == 0 {
					meddle = sendCommand(t, other, r.ID, random.IntN(12), random.IntN(3))
				}
				r, err = answerStop(t, e, r, order, random)
				e.Flush()
				gittest.OK(t, e.Refresh(r))
				s := r.Summary()
				if kind := problem.KindOf(err); err != nil && kind != problem.Paused && kind != problem.Blocked && kind != problem.Interrupted || commands > 60 {
					t.Fatalf("command %d: %v\n%s\n%s", commands, err, source, script)
				}
				if s.State == run.StateRunning || len(s.Next) == 0 || s.Reason == "" && r.Finalized == nil {
					t.Fatalf("the run ended as %+v", s)
				}
				if bound := order.Bounds.Steps; bound > 0 && len(r.Gates) > before+bound {
					t.Errorf("%d new gates under --steps %d", len(r.Gates)-before, bound)
				}
			}
			gittest.Equal(t, gittest.Sh(t, repo.Root, "git rev-list --count main.."+r.Branch), fmt.Sprint(len(r.Steps)))
			for _, step := range r.Steps {
				for path := range strings.FieldsSeq(gittest.Sh(t, repo.Root, "git show --format= --name-only "+string(step.Gate.Commit))) {
					if !slices.Contains(step.Scope, path) {
						t.Errorf("%s landed %s", step.ID, path)
					}
				}
			}
		})
	}
}

// answerStop does as a person might with the run's last next command.
func answerStop(t *testing.T, e *engine.Engine, r *run.Run, o engine.Order, random *rand.Rand) (*run.Run, error) {
	t.Helper()
	next := r.Summary().Next
	words := strings.Fields(next[len(next)-1])
	switch verb, value := words[1], words[len(words)-1]; {
	case len(r.Gates) > 0 && random.IntN(8) == 0:
		return e.Rollback(t.Context(), r.ID, r.Gates[random.IntN(len(r.Gates))].Step, "", false)
	case verb == "approve" && !slices.Contains(words, "--step"):
	case verb == "approve":
		return gittest.Must(e.Answer(t.Context(), r.ID, value, random.IntN(4) > 0, "")), nil
	case verb == "retry" && slices.Contains(words, "--step"):
		return e.Retry(t.Context(), r.ID, engine.Retry{Step: value}, o)
	case verb == "retry", verb == "finalize" && value == "--partial":
		return e.Retry(t.Context(), r.ID, engine.Retry{}, o)
	case verb == "finalize":
	case slices.Contains(words, "--max-ops"):
		_, err := fmt.Sscan(value, &o.Terms.Ops)
		gittest.OK(t, err)
	case verb != "resume":
		t.Fatalf("unexpected advice %q after: %s", next, cmp.Or(r.Summary().Reason, "no reason"))
	}
	return e.Resume(t.Context(), r.ID, o)
}

// revise gives a step that has no gate one more criterion. Half of the time it then
// withdraws that, which must leave the run as it was.
func revise(t *testing.T, e *engine.Engine, r *run.Run, random *rand.Rand) *run.Run {
	p := r.Contract.Plan
	p.Steps = slices.Clone(p.Steps)
	step := &p.Steps[random.IntN(len(p.Steps))]
	if !r.Approved() || r.Step(step.ID).Gate != nil {
		return r
	}
	step.Done = append(slices.Clip(step.Done), fmt.Sprint("Criterion ", len(step.Done)))
	state := func(r *run.Run) string { return asJSON([]any{r.Digest, r.MaxOps(), r.Status().Steps}) }
	before := state(r)
	if r = gittest.Must(e.Edit(t.Context(), r.ID, "", asJSON(p))); r.Approved() {
		t.Fatal("a revised plan needs no approval")
	}
	if random.IntN(2) == 0 {
		r = gittest.Must(e.Answer(t.Context(), r.ID, "", false, ""))
		gittest.Equal(t, state(r), before)
	} else {
		r = gittest.Must(e.Approve(t.Context(), r.ID))
	}
	e.Flush()
	return r
}

// sendCommand has another engine pause the run, stop it or answer a step, after some events.
func sendCommand(t *testing.T, other *engine.Engine, id string, after, which int) func(*run.Event) {
	return func(*run.Event) {
		after--
		if after != -1 {
			return
		}
		var err error
		switch which {
		case 0:
			_, err = other.Pause(t.Context(), id)
		case 1:
			_, err = other.Stop(t.Context(), id, "")
		case 2:
			_, err = other.Answer(t.Context(), id, "", true, "")
		}
		if kind := problem.KindOf(err); err != nil && kind != problem.Usage && kind != problem.Paused {
			t.Errorf("command %d during a drive: %v", which, err)
		}
	}
}
