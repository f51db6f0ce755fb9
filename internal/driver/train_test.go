package driver_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"belay/internal/git"
	"belay/internal/git/gittest"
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
	f.beforeReview = func(step string) {
		if place := slices.Index(steps, step); place >= 0 {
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
