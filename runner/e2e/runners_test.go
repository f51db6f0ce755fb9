//go:build linux

package e2e

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"belay/internal/git/gittest"
)

const workers = "worker\n  sh echo done > {step}.txt\nreviewer\n  verdict PASS\n"

func TestLossesLoseNothing(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.play(workers)
	l.trust(l.addRunners("r1", "r2", "r3", "r4")...)
	plan := filepath.Join(l.dir, "plan.yaml")
	l.write(plan, `goal: Three files
steps:
  - {id: a, goal: Write a, scope: [a.txt], checks: [sh hold.sh a && test -e a.txt]}
  - {id: b, goal: Write b, scope: [b.txt], checks: [sh hold.sh b && test -e b.txt]}
  - {id: c, goal: Write c, scope: [c.txt], checks: [sh hold.sh c && git describe main | grep -x v1]}
`)
	first := l.belay("run", "--plan", plan, "--parallel", "3", "--runners", "--yes")
	ofA, _ := l.holder("a", 1)
	ofB, _ := l.holder("b", 1)
	_, tryOfC := l.holder("c", 1)
	if logs := l.logs("c"); !strings.Contains(logs, tryOfC) {
		t.Errorf("the logs lack the output of a check that is under way:\n%s", logs)
	}

	// One runner is killed, and another's link is cut. The one that is free takes a job over, and the killed one, started again, the other.
	ofA.process.kill()
	l.setLink(ofB, "down")
	l.addRunners(ofA.name)
	l.holder("a", 2)
	l.holder("b", 2)
	l.setLink(ofB, "up")
	l.until("the runner that was cut off to give its job up", func() bool { return strings.Contains(ofB.process.output(), "job given up") })

	// Then belay is killed. Its checks end meanwhile, and the next belay takes their results.
	first.kill()
	l.release("a", "b", "c")
	l.expect(l.belay("resume", "--yes"), 0)

	history := l.expect(l.belay("history", "--json"), 0)
	for kind, want := range map[string]int{"worked": 4, "gated": 3} { // The final gate has a snapshot too.
		if got := strings.Count(strings.ReplaceAll(history, " ", ""), `"kind":"`+kind+`"`); got != want {
			t.Errorf("%d %s events, want %d", got, kind, want)
		}
	}
	if logs := l.logs("c"); !strings.Contains(logs, tryOfC) {
		t.Errorf("the check that outlived belay was run again:\n%s", logs)
	}
	gittest.Sh(t, l.repo, "git merge -q --ff-only $(git for-each-ref --format='%(refname)' refs/heads/belay)")
	l.expect(l.belay("verify"), 0)
	l.expect(l.belay("receipt"), 0, `on runner r\d \(linux/\w+\)`)
	var status struct{ Steps []struct{ State string } }
	gittest.OK(t, json.Unmarshal([]byte(l.expect(l.belay("status", "--json"), 0)), &status))
	if len(status.Steps) != 3 || slices.ContainsFunc(status.Steps, func(s struct{ State string }) bool { return s.State != "gated" }) {
		t.Errorf("the steps are %v", status.Steps)
	}
	gittest.Equal(t, gittest.Sh(t, l.dir, "git -C exchange.git for-each-ref refs/belay-runners/jobs"), "")
}

func TestWhatCannotRunCostsNoRepair(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.play(workers)
	change := []string{"run", "Write it", "--scope", "*.txt", "--runners", "--max-repairs", "0", "--yes", "--check"}
	l.expect(l.belay(append(change, "true")...), 2, "no runner is trusted")
	l.expect(l.belay("doctor"), 1, "no runner serves the queue belay")

	// A runner whose key is not listed gives no result.
	keys := l.addRunners("r1")
	l.trust("SHA256:" + strings.Repeat("a", 43))
	l.expect(l.belay("doctor"), 1, `runner r1 \(linux/\w+\) has the key`)
	l.expect(l.belay(append(change, "sh hold.sh change")...), 4, "Runners +checks go to queue belay", "no repair was spent", "runners.keys does not list")

	// Trusting it is a change of terms. Then stop reaches the check.
	l.trust(keys...)
	l.expect(l.belay("doctor"), 0, `ok +runner +runner r1 .* is trusted`)
	l.expect(l.belay("resume"), 4, "runners: .* -> ")
	resumed := l.belay("resume", "--yes")
	r, _ := l.holder("change", 1)
	before := strings.Count(r.process.output(), "job given up")
	l.expect(l.belay("stop"), 0)
	l.expect(resumed, 130)
	l.until("the runner to end the check", func() bool { return strings.Count(r.process.output(), "job given up") > before })

	l.release("change")
	l.expect(l.belay("resume", "--yes"), 0)
	l.expect(l.belay("receipt", "--format", "json"), 0, regexp.QuoteMeta(keys[0]))
	l.expect(l.belay("doctor", "--performance"), 0, `(?s)Critical path.*worker change.*check of change on r1.*reviewer`)

	// A failure on a runner is a failure, with its output.
	l.expect(l.belay(append(change, "echo it is wrong; false")...), 3, `failed \(exit 1\).*on runner r1`)
	if logs := l.logs("change"); !strings.Contains(logs, "    it is wrong") {
		t.Errorf("the logs are:\n%s", logs)
	}

	// What needs this machine stays on it. So does what a runner lacks.
	l.expect(l.belay(append(change, "true", "--port", "5432")...), 0, "checks stay on this machine, as they need a forwarded port")
	gittest.Sh(t, l.dir, `mkdir -p tools/bin; printf '#!/bin/sh\n' >tools/bin/onlyhere; chmod +x tools/bin/onlyhere`)
	l.user.env[2] += ":" + filepath.Join(l.dir, "tools/bin")
	l.expect(l.belay(append(change, "onlyhere")...), 0, "a program was not found on runner r1")

	r.process.kill()
	l.expect(l.belay(append(change, "true")...), 4, "no repair was spent: no runner serves the queue belay")
	l.temporal.kill()
	l.expect(l.belay("resume", "--yes"), 4, "no repair was spent: cannot reach the server")
	l.expect(l.belay("resume", "--runners=false", "--yes"), 0)
}

// The runner that is not listed is idle, so it takes every try of the job that the listed one has no slot for.
func TestAnUnlistedRunnerHoldsNothingUp(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.play(workers)
	l.trust(l.addRunners("r1", "r2")[0])
	plan := filepath.Join(l.dir, "plan.yaml")
	l.write(plan, `goal: Two files
steps:
  - {id: a, goal: Write a, scope: [a.txt], checks: [sh hold.sh a]}
  - {id: b, goal: Write b, scope: [b.txt], checks: [sh hold.sh b]}
`)
	running := l.belay("run", "--plan", plan, "--parallel", "2", "--runners", "--yes")
	l.until("r2 to refuse more jobs than two have tries", func() bool { return strings.Count(l.runners["r2"].process.output(), "job given up") > 10 })
	l.release("a", "b")
	l.expect(running, 0)
}
