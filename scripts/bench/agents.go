package main

import (
	_ "embed"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

//go:embed fanout.workflow.js
var fanOut string

const (
	workflowFile = "fanout.workflow.js"
	// agentRequests are a command and the answer.
	agentRequests = 2
)

func benchAgents(l *lab) error {
	agents := l.size(64)
	f, err := l.enter("agents", tinyFiles, solve, belayAgents(agents),
		xargsAgents("`xargs -P16 codex exec` (npm launcher)", l.launcher, agents),
		xargsAgents("`xargs -P16 codex exec` (native binary)", l.native, agents), l.workflowsAgents(agents))
	if err != nil {
		return err
	}
	belay, plain, peer := f[0], f[1], f[3]
	// The peak depends on how many sandboxes happen to be alive at once, so one round says little.
	rounds := l.roundsOr(3)
	weigh := slices.Repeat([]func() error{f.each((*contender).weighed)}, rounds)
	if err := inOrder(all(weigh...), f.race(rounds)); err != nil {
		return err
	}
	what := fmt.Sprintf("%d agents", agents)
	l.section("Many agents (`agents`)", "%s, 16 at once. Each runs one command in a read-only sandbox, and answers.", what)
	l.results(f)
	l.faster(what, belay, plain, 2.7)
	l.lighter(what, belay, plain, 0.5)
	l.faster(what, belay, peer, 5)
	l.lighter(what, belay, peer, 0.4)
	return nil
}

func benchCrowd(l *lab) error {
	few, many := l.size(200), l.size(2000)
	small, err := l.crowd(few)
	if err != nil {
		return err
	}
	large, err := l.crowd(many)
	if err != nil {
		return err
	}
	l.section("Ten times the agents (`crowd`)", "The same agents, 16 at once. Memory is sampled during the timed run, four times a second.")
	l.results(field{small, large})
	l.atMost(large.name+": time per agent beside "+small.name, large.over(small)*float64(few)/float64(many), 1.5, "x")
	l.lighter(large.name, large, small, 1.5)
	return nil
}

func (l *lab) crowd(agents int) (*contender, error) {
	return l.fixture(count(agents)+" agents", tinyFiles, belayAgents(agents))
}

func (s *site) writeWorkflow(agents int) func() error {
	return func() error { return s.write(workflowFile, strings.Replace(fanOut, "AGENTS", strconv.Itoa(agents), 1)) }
}

func belayAgents(agents int) entry {
	return func(s *site) *contender {
		return &contender{
			name: "belay", requests: agents * agentRequests, prepare: s.writeWorkflow(agents),
			work:  s.does(s.belay, "workflow", "run", s.path(workflowFile), "--yes"),
			check: all(s.does(s.belay, "status", "--json"), s.answered(agents)),
		}
	}
}

func xargsAgents(name, codex string, agents int) entry {
	var prompts strings.Builder
	for i := range agents {
		fmt.Fprintf(&prompts, "'%s%d now.'\n", agentTask, i)
	}
	return func(s *site) *contender {
		return &contender{
			name: name, requests: agents * agentRequests, check: s.answered(agents),
			work: func() error {
				return s.feed(prompts.String(), "xargs", "-P16", "-n1", codex, "exec", "--sandbox", "read-only")
			},
		}
	}
}

// answered checks that the last command printed every agent's own answer. A
// command whose output went missing is remarked on, and over one in 100 is a failure.
func (s *site) answered(agents int) func() error {
	return func() error {
		distinct := func(pattern string) int {
			found := regexp.MustCompile(pattern).FindAllString(s.out.String(), -1)
			slices.Sort(found)
			return len(slices.Compact(found))
		}
		answers, blind := distinct(`answer-\d+`), distinct(`answer-\d+`+unseen)
		if answers != agents || blind > max(1, agents/100) {
			return fmt.Errorf("%d of %d agents answered, %d without their command's output:\n%s", answers, agents, blind, s.tail())
		}
		if blind > 0 {
			s.remarks = append(s.remarks, fmt.Sprintf("In %s, %d of %d agents did not get their command's output.", filepath.Base(s.root), blind, agents))
		}
		return nil
	}
}
