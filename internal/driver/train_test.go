package driver_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"belay/internal/attempt"
	"belay/internal/git"
	"belay/internal/git/gittest"
	"belay/internal/problem"
	"belay/internal/run"
)

// Steps are written on the same base, and some break another's check. However they
// are grouped into trains, no such pair both land, and no other step is held back.
func TestTrainsLandWhatPassesTogether(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random, steps := rand.New(rand.NewPCG(seed, 1)), strings.Fields("a b c d e f g h")
			order, jobs := random.Perm(len(steps)), 1+random.IntN(4)
			f := &fake{t: t, meeting: len(steps), breaks: map[string]string{}}
			for pair := range random.IntN(4) {
				f.breaks[steps[order[2*pair]]] = steps[order[2*pair+1]]
			}
			r, _ := f.drive(steps, run.Budget{Parallel: len(steps)}, run.Bounds{Jobs: jobs})

			gittest.Equal(t, len(r.Gates), len(steps)-len(f.breaks))
			for broken, by := range f.breaks {
				if r.Step(broken).Gate != nil && r.Step(by).Gate != nil {
					t.Errorf("%s and %s both landed", broken, by)
				}
			}
			for _, g := range r.Gates {
				a := r.Step(g.Step).Last()
				results := a.Checked.Results
				if g.Tree != a.Tree {
					results = a.Combined.Results
				}
				own := func(c run.CheckResult) bool { return c.Command == "test -f "+g.Step && c.Tree == g.Tree }
				if results.Failure() != nil || !slices.ContainsFunc(results, own) {
					t.Errorf("%s landed without its own check on its own tree: %+v", g.Step, results)
				}
			}
			if f.mostChecking > jobs {
				t.Errorf("%d checks ran at once under --jobs %d", f.mostChecking, jobs)
			}
			gittest.Equal(t, git.Hash(gittest.Sh(t, f.repo.Root, "git rev-parse belay/test")), r.Tip())
		})
	}
}

// The first step lands at once. The reviews of the others end one by one, and they still share one train.
func TestATrainWaitsForStepsUnderReview(t *testing.T) {
	steps := strings.Fields("a b c d")
	var reviewing sync.WaitGroup
	reviewing.Add(len(steps))
	f := &fake{t: t, meeting: len(steps), checkMillis: time.Minute.Milliseconds()}
	f.before = func(req attempt.Request) {
		if place := slices.Index(steps, req.Step); place >= 0 && req.Review != nil {
			reviewing.Done()
			reviewing.Wait()
			time.Sleep(time.Duration(place) * 100 * time.Millisecond)
		}
	}
	r, err := f.drive(steps, run.Budget{Parallel: len(steps)}, run.Bounds{})
	gittest.OK(t, err)
	var repeated int
	for _, step := range r.Steps {
		if combined := step.Last().Combined; combined != nil {
			repeated += len(combined.Results)
		}
	}
	gittest.Equal(t, repeated, 1+1+len(steps)) // Only the train's last commit has the checks of other steps.
}

// signal is something that happens once, and that other goroutines wait for.
type signal struct {
	what     string
	once     sync.Once
	happened chan struct{}
}

func newSignal(what string) *signal { return &signal{what: what, happened: make(chan struct{})} }

func (s *signal) send() { s.once.Do(func() { close(s.happened) }) }

// wait blocks until send is called. Its timeout only turns a deadlock into a failure that names the cause.
func (s *signal) wait(t *testing.T) {
	select {
	case <-s.happened:
	case <-time.After(30 * time.Second):
		t.Errorf("it never happened that %s", s.what)
		s.send()
	}
}

// driveWithStepBehindTrain drives the steps a to e with two places for workers. It holds them
// until this is the state of the run, calls then, and lets them go on:
//
//   - a has landed.
//   - b is a train of its own, whose check is under way.
//   - c has passed its review, and waits behind that train.
//   - d and e have the two places, and their workers are about to start.
func (f *fake) driveWithStepBehindTrain(then func()) (*run.Run, error) {
	var (
		aLanded    = newSignal("c started in the place of a")
		trainBegan = newSignal("the train of b was checked")
		dStarted   = newSignal("d started in the place of b, whose train was being checked")
		eStarted   = newSignal("e started in the place of c, which waited behind the train")
		released   = newSignal("the check of the train went on")
	)
	f.meeting = 2
	f.before = func(req attempt.Request) {
		switch {
		case req.Step == "b" && req.Review != nil:
			aLanded.wait(f.t)
		case req.Step == "b" && req.Check != nil && !req.Check.Apart && req.Check.On.Base != f.ledger.Contract().Base:
			trainBegan.send()
			eStarted.wait(f.t)
			then()
			released.send()
		case req.Step == "c" && req.Work != nil:
			aLanded.send()
		case req.Step == "c" && req.Review != nil:
			trainBegan.wait(f.t)
			dStarted.wait(f.t)
		case req.Step == "d" && req.Work != nil:
			dStarted.send()
			released.wait(f.t)
		case req.Step == "e" && req.Work != nil:
			eStarted.send()
			released.wait(f.t)
		}
	}
	defer func() { f.before = nil }()
	// The check that is held keeps its slot, so the other checks need some more.
	return f.drive(strings.Fields("a b c d e"), run.Budget{Parallel: 2}, run.Bounds{Jobs: 4})
}

// stages lists what each step needs next.
func stages(r *run.Run) string {
	var next []string
	for _, s := range r.Steps {
		next = append(next, string(r.Next(s)))
	}
	return strings.Join(next, " ")
}

// requireEachStepOnce checks that each step had one turn of work, one review, one gate and one commit on the branch.
func (f *fake) requireEachStepOnce(r *run.Run) {
	f.t.Helper()
	counts := map[string]int{}
	for _, call := range f.calls {
		counts[call]++
	}
	for _, e := range r.Events {
		if gated, ok := e.Body.(*run.Gated); ok {
			counts["gate "+gated.Gate.Step]++
		}
	}
	for path := range strings.FieldsSeq(gittest.Sh(f.t, f.repo.Root, "git log --format= --name-only belay/test")) {
		counts["commit "+path]++
	}
	for _, s := range r.Steps {
		for _, what := range []string{"work", "review", "gate", "commit"} {
			if n := counts[what+" "+s.ID]; n != 1 {
				f.t.Errorf("%s %s happened %d times", what, s.ID, n)
			}
		}
	}
	gittest.Equal(f.t, gittest.Sh(f.t, f.repo.Root, "git rev-list --count "+string(r.Contract.Base)+"..belay/test"), fmt.Sprint(len(r.Steps)))
}

func TestAStepBehindATrainGivesUpItsPlace(t *testing.T) {
	t.Parallel()
	f := &fake{t: t}
	var whileChecked string
	r, err := f.driveWithStepBehindTrain(func() {
		f.ledger.Read(func(r *run.Run) { whileChecked = stages(r) })
	})
	gittest.OK(t, err)
	gittest.Equal(t, whileChecked, "done land land work work")
	f.requireEachStepOnce(r)
}

// The train that is being checked still lands. The step behind it keeps its review, and lands after the resume.
func TestAPauseDuringATrainStartsNoFurtherLanding(t *testing.T) {
	t.Parallel()
	f := &fake{t: t}
	r, err := f.driveWithStepBehindTrain(func() {
		// The request comes through another ledger, as that of belay pause does.
		other := gittest.Must(f.store.Replay(f.ledger.ID))
		if err := errors.Join(other.Record(&run.Requested{}), f.ledger.CatchUp()); err != nil {
			t.Error(err)
		}
	})
	if problem.KindOf(err) != problem.Paused || !strings.Contains(err.Error(), "it was paused") {
		t.Fatalf("it stopped with %v, and not for the pause", err)
	}
	gittest.Equal(t, stages(r), "done done land work work")
	gittest.Equal(t, git.Hash(gittest.Sh(t, f.repo.Root, "git rev-parse belay/test")), r.Step("b").Gate.Commit)
	checksOfC := slices.DeleteFunc(slices.Clone(f.calls), func(call string) bool { return call != "check c" })
	gittest.Equal(t, len(checksOfC), 1) // Its snapshot was checked, and no merge of it.

	r, err = f.resume(run.Bounds{})
	gittest.OK(t, err)
	gittest.Equal(t, r.Passed(), true)
	f.requireEachStepOnce(r)
}
