package main

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

func benchParallel(l *lab) error {
	steps := l.size(12)
	f, err := l.enter("parallel", tinyFiles, delayed(time.Second), belayPlan(steps, 4), belayPlan(steps, 1),
		planOf(steps, 4, sharedCheck), planOf(steps, 1, sharedCheck))
	if err != nil {
		return err
	}
	for i, c := range f {
		c.name += []string{", a check each", ", one check for all"}[i/2]
	}
	// Nearly all of the time is the model's latency, so one round is enough.
	if err := f.race(l.roundsOr(1))(); err != nil {
		return err
	}
	l.section("Parallel steps (`parallel`)", "%d independent steps and the final gate, from an empty pool, with one second of latency in each turn.", steps)
	l.results(f)
	l.faster(fmt.Sprintf("%d steps at `--parallel 4`", steps), f[0], f[1], 3)
	l.faster(fmt.Sprintf("%d steps at `--parallel 4`", steps), f[2], f[3], 3)
	return nil
}

func benchSteps(l *lab) error {
	few, many := l.size(20), l.size(200)
	short, err := l.plan(few)
	if err != nil {
		return err
	}
	long, err := l.plan(many)
	if err != nil {
		return err
	}
	l.section("Ten times the steps (`steps`)", "Independent steps, each with its own check, 4 at once. A step takes %s in the short plan and %s in the long one.",
		duration(short.median()/time.Duration(few)), duration(long.median()/time.Duration(many)))
	l.results(field{short, long})
	l.atMost(long.name+": time per step beside "+short.name, long.over(short)*float64(few)/float64(many), 1.5, "x")
	return nil
}

func (l *lab) plan(steps int) (*contender, error) {
	return l.fixture(count(steps)+" steps", tinyFiles, belayPlan(steps, 4))
}

// belayPlan runs steps that each write and check a file of their own.
func belayPlan(steps, parallel int, flags ...string) entry {
	return planOf(steps, parallel, func(file string) string { return "grep -q good " + file }, flags...)
}

// sharedCheck stands for a project's one test command.
func sharedCheck(string) string { return "grep -rq good src" }

func planOf(steps, parallel int, check func(file string) string, flags ...string) entry {
	var plan strings.Builder
	plan.WriteString("goal: Fill in the files\nsteps:\n")
	for i := range steps {
		file := fmt.Sprintf("src/s%d.txt", i)
		fmt.Fprintf(&plan, "  - {id: s%d, goal: %s%[3]s, scope: [%[3]s], checks: [%s]}\n", i, writeTask, file, check(file))
	}
	return func(s *site) *contender {
		args := []string{s.belay, "run", "--plan", s.path("plan.yaml"), "--yes", "--parallel", strconv.Itoa(parallel)}
		return &contender{
			name: fmt.Sprintf("`--parallel %d`", parallel), requests: steps*changeRequests + 1, // and the final review
			prepare: func() error { return s.write("plan.yaml", plan.String()) },
			work:    s.does(append(args, flags...)...), check: s.gated(steps),
		}
	}
}
