package main

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"belay/internal/scripted"
)

// slowPlan is a plan in which setup, a check and a worker's turn each take one unit of time, and a review half of one.
type slowPlan struct {
	name    string
	steps   int
	unit    time.Duration
	chain   bool // each step needs the one before it
	shared  bool // all steps have the same check
	failing bool // one step's first attempt fails its check
}

func (p slowPlan) model() script {
	var failed atomic.Bool
	return func(r scripted.Request) scripted.Reply {
		latency := p.unit
		switch {
		case r.Step > 0:
			return solve(r)
		case isReview(r):
			latency /= 2
		case !p.failing:
		case wordAfter(r.Prompt, writeTask) == "src/s1.txt" && failed.CompareAndSwap(false, true):
			return scripted.Patch("src/s1.txt", "bad").After(latency)
		case wordAfter(r.Prompt, writeTask) == "": // A repair's prompt does not repeat the goal.
			return scripted.Patch("src/s1.txt", "good").After(latency)
		}
		return solve(r).After(latency)
	}
}

func (p slowPlan) sleep() string { return fmt.Sprintf("sleep %g", p.unit.Seconds()) }

func (p slowPlan) yaml() string {
	var plan strings.Builder
	plan.WriteString("goal: Fill in the files\nsteps:\n")
	for i := range p.steps {
		file, needs := fmt.Sprintf("src/s%d.txt", i), ""
		check := "grep -q good " + file
		if p.shared {
			check = sharedCheck(file)
		}
		if p.chain && i > 0 {
			needs = fmt.Sprint("s", i-1)
		}
		fmt.Fprintf(&plan, "  - {id: s%d, goal: %s%[3]s, scope: [%[3]s], checks: [%q], needs: [%s]}\n", i, writeTask, file, p.sleep()+" && "+check, needs)
	}
	return plan.String()
}

// enter prepares one run of the plan from an empty pool, on a model of its own.
func (p slowPlan) enter(l *lab, name, belay string, parallel int) (*contender, error) {
	f, err := l.enter("slow", tinyFiles, p.model(), func(s *site) *contender {
		c := &contender{
			name: fmt.Sprintf("%s: %s, `--parallel %d`", p.name, name, parallel), requests: p.steps*changeRequests + 1,
			prepare: all(
				func() error { return s.write("plan.yaml", p.yaml()) },
				func() error { return s.write("repo/belay.toml", fmt.Sprintf("setup = [%q]\n", p.sleep())) },
				s.does("git", "add", "belay.toml"), s.does("git", "commit", "-qm", "Add setup"),
			),
			work: s.does(belay, "run", "--plan", s.path("plan.yaml"), "--yes", "--parallel", strconv.Itoa(parallel)), check: s.gated(p.steps),
		}
		if p.failing {
			c.requests += 2
		}
		return c
	})
	if err != nil {
		return nil, err
	}
	return f[0], nil
}

// logs counts the logs of one kind that a contender's run left.
func (c *contender) logs(kind string) int {
	found, _ := filepath.Glob(c.site.path("repo/.git/belay/logs/*/" + kind + "-*.log")) // The pattern is valid.
	return len(found)
}

func benchSlow(l *lab) (err error) {
	p := slowPlan{name: "12 steps", steps: l.size(12), unit: 3 * time.Second}
	f := make(field, 2)
	if f[0], err = p.enter(l, "belay", l.belay, 4); err == nil && l.before != "" {
		f[1], err = p.enter(l, "the earlier belay", l.before, 4)
	}
	if err == nil {
		err = f.race(1)()
	}
	if err != nil {
		return err
	}
	l.section("Slow checks (`slow`)", "Independent steps, each with its own check. Setup, a check and a worker's turn take 3 s, and a review 1.5 s.")
	var rows [][]string
	for _, c := range f.present() {
		rows = append(rows, []string{c.name, duration(c.median()), count(c.logs("check")), count(c.logs("setup"))})
	}
	l.table([]string{"Contender", "Time", "Checks", "Setups"}, rows...)
	l.faster("Slow checks", f[0], f[1], 3)
	l.atMost("Slow checks: setups", float64(f[0].logs("setup")), 2, "")
	return nil
}

func benchShapes(l *lab) error {
	var f field
	for _, p := range []slowPlan{{name: "Wide"}, {name: "A chain", chain: true}, {name: "One shared check", shared: true}, {name: "A failing step", failing: true}} {
		p.steps, p.unit = 6, time.Second
		for _, parallel := range []int{4, 1} {
			c, err := p.enter(l, "belay", l.belay, parallel)
			if err != nil {
				return err
			}
			f = append(f, c)
		}
	}
	if err := f.race(1)(); err != nil {
		return err
	}
	l.section("Shapes of plan (`shapes`)", "Six steps. Setup, a check and a worker's turn take 1 s, and a review half of that.")
	l.results(f)
	for i := 0; i < len(f); i += 2 {
		l.faster(f[i].name, f[i], f[i+1], 0.98) // A chain takes the same time either way, but for noise.
	}
	return nil
}
