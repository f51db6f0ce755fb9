package driver_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"belay/internal/agent"
	"belay/internal/attempt"
	"belay/internal/backends"
	"belay/internal/config"
	"belay/internal/consent"
	"belay/internal/driver"
	"belay/internal/git"
	"belay/internal/git/gittest"
	"belay/internal/plan"
	"belay/internal/run"
	"belay/internal/runstore"
	"belay/internal/secrets"
	"belay/internal/workspace"
)

func TestMain(m *testing.M) {
	gittest.Isolate()
	os.Exit(m.Run())
}

// fake is an Executor with no agent, worktree or sandbox. Its requests and results pass through JSON.
type fake struct {
	t      *testing.T
	repo   *git.Repo
	store  *runstore.Store
	ledger *runstore.Ledger // the one that the driver uses
	// troubles lists, by "stage step", what goes wrong at each request in turn: fail, outage or human.
	troubles map[string][]string
	// breaks names, by step, the other step whose file makes its check fail.
	breaks      map[string]string
	checkMillis int64          // what each check says that it took
	tokens      int64          // used by each turn
	together    sync.WaitGroup // the first workers wait until all of them have started
	meeting     int            // how many those are
	sandbox     config.Sandbox
	before      func(attempt.Request) // is called before each request is carried out; may be nil

	mu                     sync.Mutex
	calls                  []string
	working, most          int
	checking, mostChecking int
}

func throughJSON[T any](t *testing.T, value T) (copied T) {
	gittest.OK(t, json.Unmarshal(gittest.Must(json.Marshal(value)), &copied))
	return copied
}

func (f *fake) Finish(string, attempt.Standing) error { return nil }

func (f *fake) Execute(_ context.Context, req attempt.Request, report attempt.Reporter) (result attempt.Result, err error) {
	req = throughJSON(f.t, req)
	if f.before != nil {
		f.before(req)
	}
	switch {
	case req.Work != nil:
		result, err = f.work(req.Step, req.Work.Change, report)
	case req.Check != nil:
		result.Checked = f.check(req.Step, req.Check)
	case req.Review != nil:
		result, err = f.review(req.Step, req.Review, report)
	default:
		f.t.Errorf("unexpected request %+v", req)
	}
	return throughJSON(f.t, result), err
}

// next notes a call, and gives its trouble or "".
func (f *fake) next(call string) (trouble string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.calls = append(f.calls, call)
	if left := f.troubles[call]; len(left) > 0 {
		trouble, f.troubles[call] = left[0], left[1:]
	}
	return trouble
}

// turn reports an agent's turn, and gives its trouble.
func (f *fake) turn(call, id string, report attempt.Reporter) (result attempt.Result, trouble string, err error) {
	if err := report(attempt.Progress{Start: &attempt.TurnStart{Thread: id}}); err != nil {
		return result, "", err
	}
	if trouble = f.next(call); trouble == "outage" {
		result.Turn = &run.TurnEnded{Agent: id, Outcome: run.Fault}
		return result, trouble, &agent.Fault{Kind: agent.Transient, Message: "the service is down"}
	}
	result.Turn = &run.TurnEnded{Agent: id, Outcome: run.Answer}
	return result, trouble, report(attempt.Progress{Activity: agent.Activity{Kind: agent.Used, Tokens: agent.Tokens{Input: f.tokens}}})
}

func (f *fake) work(step string, change attempt.Change, report attempt.Reporter) (attempt.Result, error) {
	f.mu.Lock()
	f.working++
	f.most = max(f.most, f.working)
	f.meeting--
	waits := f.meeting >= 0
	f.mu.Unlock()
	if waits {
		f.together.Done()
		f.together.Wait()
	}
	defer func() { f.mu.Lock(); f.working--; f.mu.Unlock() }()
	result, _, err := f.turn("work "+step, step, report)
	if err != nil {
		return result, err
	}
	out := strings.Fields(gittest.Sh(f.t, f.repo.Root, fmt.Sprintf(`export GIT_INDEX_FILE=.git/index-%[1]s; git read-tree %[2]s
git update-index --add --cacheinfo 100644,$(echo %[3]s | git hash-object -w --stdin),%[1]s
tree=$(git write-tree); commit=$(git commit-tree -p %[2]s -m work $tree); git update-ref %[3]s $commit; echo $tree $commit`, step, change.Tip, change.Ref)))
	result.Snapshot = &run.Snapshot{Base: change.Tip, Tree: git.Hash(out[0]), Commit: git.Hash(out[1]), Files: []run.File{{Path: step, Change: "added"}}}
	return result, nil
}

func (f *fake) check(step string, req *attempt.Check) *run.Checked {
	f.mu.Lock()
	f.checking++
	f.mostChecking = max(f.mostChecking, f.checking)
	f.mu.Unlock()
	defer func() { f.mu.Lock(); f.checking--; f.mu.Unlock() }()
	trouble, checked := f.next("check "+step), &run.Checked{}
	files := strings.Fields(gittest.Sh(f.t, f.repo.Root, "git ls-tree --name-only "+string(req.On.Tree)))
	for _, c := range req.Checks {
		owner := strings.TrimPrefix(c.Run, "test -f ")
		passed := trouble == "" && slices.Contains(files, owner) && !slices.Contains(files, f.breaks[owner])
		checked.Results = checked.Results.Join(run.Results{{Command: c.Run, Tree: req.On.Tree, Passed: passed, Millis: f.checkMillis}})
	}
	return checked
}

func (f *fake) review(step string, req *attempt.Review, report attempt.Reporter) (attempt.Result, error) {
	result, trouble, err := f.turn("review "+step, run.ReviewerID(step), report)
	result.Reviewed = &run.Reviewed{Tree: req.On.Tree, Verdict: run.Verdict{Decision: run.Pass}}
	switch trouble {
	case "fail":
		result.Reviewed.Verdict.Decision = run.Revise
	case "human":
		result.Reviewed.Holds = []string{"the plan says so"}
	}
	return result, err
}

// drive carries out an approved plan on f. Each of steps is an id, followed by those that it needs.
func (f *fake) drive(steps []string, budget run.Budget, bounds run.Bounds) (*run.Run, error) {
	t := f.t
	f.repo = gittest.New(t, "put README")
	f.together.Add(f.meeting)
	c := run.Contract{Base: gittest.Must(f.repo.Head(t.Context())).Commit, Plan: plan.Plan{Goal: "Write files"}, Budget: budget, Sandbox: f.sandbox}
	for _, line := range steps {
		ids := strings.Fields(line)
		c.Plan.Steps = append(c.Plan.Steps, plan.Step{ID: ids[0], Goal: "Write " + ids[0], Scope: ids[:1], Needs: ids[1:], Checks: []plan.Check{{Run: "test -f " + ids[0]}}})
	}
	gittest.OK(t, c.Plan.Normalize())
	c.Budget.Millis = time.Hour.Milliseconds()
	if !c.Budget.OpsFixed {
		c.Budget.Ops = c.NeededOps()
	}
	f.store = runstore.New(f.repo, runstore.Keys{ConfigDir: t.TempDir()})
	t.Cleanup(func() { gittest.OK(t, f.store.Close()) })
	f.ledger = gittest.Must(f.store.Create(func(string) *run.Created {
		return &run.Created{Branch: "belay/test", Contract: c, Digest: c.Digest()}
	}))
	gittest.OK(t, f.ledger.Record(&run.Approved{Digest: c.Digest(), By: "a test"}))
	return f.resume(bounds)
}

// resume reads the run from its journal and drives it, as a new process would.
func (f *fake) resume(bounds run.Bounds) (*run.Run, error) {
	t := f.t
	f.ledger = gittest.Must(f.store.Replay(f.ledger.ID))
	err := driver.Drive(t.Context(), driver.Config{
		Store: f.store, Executor: f, Backoff: time.Microsecond, Observe: func(string, agent.Activity) {},
		Consent: consent.Source{Policy: func() (consent.Policy, error) { return consent.Safe, nil }},
		Machine: attempt.Machine{
			Repo: f.repo, Pool: gittest.Must(workspace.Open(f.repo, t.TempDir())), Secrets: secrets.NewFinder(f.repo),
			Backends: backends.NewRegistry(backends.Options{Settings: &config.Settings{}}),
		},
	}, f.ledger, "a test", bounds, func(ctx context.Context, d *driver.Driver) error { return d.RunWithWaits(ctx, time.Time{}) })
	return f.ledger.Run(), err
}
