package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"belay/internal/run"
)

const (
	changeGoal  = writeTask + changed
	changeCheck = "grep -q good " + changed
	changeDone  = "The file says good"
	reviewTask  = "Review the uncommitted change. The goal was: " + changeGoal + " and you must answer " + passLine + " or say what is wrong."
	// changeRequests are the worker's patch, its last message and the verdict.
	changeRequests = 3

	plainLauncher = "plain Codex (npm launcher)"
	plainNative   = "plain Codex (native binary)"
)

func benchChange(l *lab) error {
	f, err := l.enter("change", tinyFiles, solve,
		belayChange, plainChange(plainLauncher, l.launcher), plainChange(plainNative, l.native), l.cewpChange(false))
	if err != nil {
		return err
	}
	belay, plain, cewp := f[0], f[1], f[3]
	if err := inOrder(f.each((*contender).untimed), f.race(l.roundsOr(9)), f.each((*contender).weighed)); err != nil {
		return err
	}
	l.section("One gated change (`change`)", "A patch, a check and a review in a repository of %d files.", tinyFiles)
	l.results(f)
	l.faster("One change", belay, plain, 1.5)
	l.faster("One change", belay, cewp, 4)
	l.atMost("One change: belay's own memory", float64(belay.peak.own)/1024, 50, " MiB")
	return nil
}

func benchLarge(l *lab) error {
	files := l.size(20_000)
	f, err := l.enter("large", files, solve, belayChange, coldChange, plainChange(plainLauncher, l.launcher), l.cewpChange(false))
	if err != nil {
		return err
	}
	tiny, err := l.enter("large", tinyFiles, solve, plainChange("plain Codex on the tiny repository", l.launcher))
	if err != nil {
		return err
	}
	warm, cold, cewp := f[0], f[1], f[3]
	warm.name, f = "belay, warm pool", append(f, tiny...)
	for _, c := range f.present() {
		c.prepare = all(c.prepare, c.site.settle)
	}
	if err := inOrder(warm.untimed, f.race(l.roundsOr(9)), field{warm, cold}.each((*contender).weighed)); err != nil {
		return err
	}
	what := "One change, " + count(files) + " files"
	l.section("A large repository (`large`)", "The same change among %s files. A first run has no cache, worktree, journal or key.", count(files))
	l.results(f)
	l.atMost(what+", warm: time beside "+tiny[0].name, warm.over(tiny[0]), 2, "x")
	l.faster(what+", warm", warm, cewp, 3.5)
	l.faster(what+", first run", cold, cewp, 1)
	l.atMost(what+": belay's own memory", float64(max(warm.peak.own, cold.peak.own))/1024, 50, " MiB")
	return nil
}

func (s *site) changeCommand() []string {
	return []string{s.belay, "run", changeGoal, "--scope", "src", "--check", changeCheck, "--done", changeDone, "--yes"}
}

func belayChange(s *site) *contender {
	return &contender{name: "belay", requests: changeRequests, work: s.does(s.changeCommand()...), check: s.gated(1)}
}

func coldChange(s *site) *contender {
	c := belayChange(s)
	c.name = "belay, first run"
	c.prepare = func() error {
		for _, dir := range []string{"home/.cache/belay", "home/.config/belay", "repo/.git/belay"} {
			if err := os.RemoveAll(s.path(dir)); err != nil {
				return err
			}
		}
		return s.run("sh", "-ec", "git for-each-ref --format='delete %(refname)' refs/belay refs/heads/belay | git update-ref --stdin")
	}
	return c
}

// plainChange works in place, with no worktree, no sandbox around the check and no commit.
func plainChange(name, codex string) entry {
	return func(s *site) *contender {
		return &contender{
			name: name, requests: changeRequests, prepare: s.does("git", "checkout", "-q", changed), check: s.printed(passLine),
			work: all(
				s.does(codex, "exec", "--sandbox", "workspace-write", changeGoal),
				s.does(strings.Fields(changeCheck)...),
				s.does(codex, "exec", "--sandbox", "read-only", reviewTask),
			),
		}
	}
}

func (s *site) status() (status run.Status, err error) {
	if err := s.run(s.belay, "status", "--json"); err != nil {
		return status, err
	}
	return status, json.Unmarshal(s.out.Bytes(), &status)
}

// gated checks that the latest run is finalized, and that git finds each step's edit on its branch.
func (s *site) gated(steps int) func() error { return s.gatedEdits(steps, steps) }

func (s *site) gatedEdits(steps, want int) func() error {
	return func() error {
		status, err := s.status()
		if err != nil {
			return err
		}
		if status.State != run.StateFinalized || status.Gated != steps {
			return fmt.Errorf("the run is %s with %d gates, not finalized with %d", status.State, status.Gated, steps)
		}
		if err := s.run("git", "diff", "main", status.Branch, "--"); err != nil {
			return err
		}
		if edits := strings.Count(s.out.String(), "\n+good"); edits != want {
			return fmt.Errorf("%s has %d edits, not %d", status.Branch, edits, want)
		}
		return nil
	}
}
