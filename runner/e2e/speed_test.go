//go:build linux && measure

package e2e

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"belay/internal/agent"
	"belay/internal/attempt"
	"belay/internal/cleanroom"
	"belay/internal/config"
	"belay/internal/git"
	"belay/internal/git/gittest"
	"belay/internal/plan"
	"belay/internal/remote"
	"belay/internal/run"
)

// TestSpeedup reports, and asserts no timing. Each check has a commit of its own, and eight are asked for at a time.
func TestSpeedup(t *testing.T) {
	l := newLab(t)
	repo, base := gittest.At(t, l.repo), gittest.Sh(t, l.repo, "git rev-parse HEAD")
	gittest.Sh(t, l.repo, "git config user.name T; git config user.email t@example.com")
	timed := func(keys []string) time.Duration {
		var subjects []cleanroom.Subject
		for i := range 32 {
			commit := gittest.Sh(t, l.repo, fmt.Sprintf("echo %d %d >n; git add n; git commit-tree -m n -p %s $(git write-tree)", len(keys), i, base))
			subjects = append(subjects, cleanroom.Subject{Commit: git.Hash(commit), Tree: git.Hash(gittest.Sh(t, l.repo, "git write-tree")), Base: git.Hash(base)})
		}
		start := time.Now()
		e := remote.NewExecutor(remote.Config{
			Repo: repo, Logs: t.TempDir(), Settings: config.Runners{Plaintext: true}, Observe: func(string, agent.Activity) {},
			Terms: run.RunnerTerms{Server: l.server, Remote: l.remote, Keys: keys},
		})
		var g errgroup.Group
		g.SetLimit(8)
		for i, on := range subjects {
			g.Go(func() error {
				check := &attempt.Check{On: on, Checks: []plan.Check{{Run: "sleep 2"}}}
				result, err := e.Execute(t.Context(), attempt.Request{Terms: attempt.Terms{Room: cleanroom.Terms{Base: git.Hash(base)}}, Step: fmt.Sprint("s", i), Check: check}, nil)
				if err == nil && result.Checked.FailureReason() != "" {
					err = fmt.Errorf("check %d: %s", i, result.Checked.FailureReason())
				}
				return err
			})
		}
		gittest.OK(t, g.Wait())
		e.Close()
		return time.Since(start)
	}
	l.compareRunners(timed)
}

// TestSpeedupOfAPlan times the whole of belay run, for twelve independent steps with a check of 2 s each.
func TestSpeedupOfAPlan(t *testing.T) {
	l := newLab(t)
	l.play(workers)
	file, source := filepath.Join(l.dir, "plan.yaml"), "goal: Many files\nsteps:\n"
	for i := range 12 {
		source += fmt.Sprintf("  - {id: s%[1]d, goal: Write it, scope: [s%[1]d.txt], checks: [sleep 2 && test -e s%[1]d.txt]}\n", i)
	}
	l.write(file, source)
	l.compareRunners(func(keys []string) time.Duration {
		l.trust(keys...)
		start := time.Now()
		running := l.belay("run", "--plan", file, "--parallel", "8", "--runners", "--yes")
		<-running.done // With one runner it takes longer than expect would wait.
		took := time.Since(start)
		l.expect(running, 0, `\(12 gates\)`)
		return took
	})
}

// compareRunners times some work on one runner, and then on four.
func (l *lab) compareRunners(timed func(keys []string) time.Duration) {
	keys := l.addRunners("r1")
	one := timed(keys)
	four := timed(append(keys, l.addRunners("r2", "r3", "r4")...))
	l.t.Logf("one runner: %.1f s; four: %.1f s; %.2fx", one.Seconds(), four.Seconds(), one.Seconds()/four.Seconds())
}
