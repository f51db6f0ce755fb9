package main

import (
	"bytes"
	"fmt"

	"belay/internal/scripted"
)

// The default pair of models, and the frontier model's steps up to and including its edit.
const (
	frontier      = "gpt-5.6-sol"
	executor      = "gpt-5.6-luna"
	frontierSteps = 3
)

func benchHandoff(l *lab) error {
	many := l.size(50)
	patch := func(path string) scripted.Reply { return scripted.Patch(path, "good") }
	shell := func(path string) scripted.Reply { return scripted.Shell("echo good > " + path + "; echo WRO''TE") }
	var rows [][]string
	for _, c := range []struct {
		name            string
		edit            func(path string) scripted.Reply
		trace           string // of the edit, in the executor's history
		steps, parallel int
	}{
		{"patch", patch, "+good", many, 1},
		{"shell command", shell, "WROTE", many, 1},
		{"patch", patch, "+good", l.size(16), 16},
	} {
		f, err := l.enter("handoff", tinyFiles, prewalker(c.edit), belayPlan(c.steps, c.parallel, "--prewalk"))
		if err != nil {
			return err
		}
		walk := f[0]
		walk.requests = 0 // how many there are is what this measures
		walk.site.server.Record()
		if err := walk.untimed(); err != nil {
			return err
		}
		further, intact := tallyHandoffs(walk.site.server.Requests(), c.trace)
		rows = append(rows, []string{c.name, count(c.steps), count(c.parallel), count(further), count(intact)})
		what := fmt.Sprintf("%d hand-offs on a %s, %d at once", c.steps, c.name, c.parallel)
		if len(rows) == 1 {
			l.atMost(what+": further frontier requests", float64(further), 1, "")
		}
		l.target(what+": histories intact", "all", count(intact), intact == c.steps)
	}
	l.section("Prewalk hand-offs (`handoff`)", "The frontier model explores, makes a to-do list and edits. Any request to it after that is wasted.")
	l.table([]string{"Edit", "Hand-offs", "At once", "With a further frontier request", "Histories intact"}, rows...)
	return nil
}

// prewalker leaves a further request to the frontier model waiting, as a real model would.
func prewalker(edit func(path string) scripted.Reply) script {
	return func(r scripted.Request) scripted.Reply {
		switch {
		case isReview(r):
			return solve(r)
		case r.Model == executor:
			return scripted.Say("Done.")
		}
		return r.Steps(scripted.Shell("echo EXPLO''RED"), scripted.Todo("Edit", "Read", "Match call sites", "Check", "Report"),
			edit(wordAfter(r.Prompt, writeTask)), scripted.Hang())
	}
}

// tallyHandoffs counts threads: those that asked the frontier model too often, and
// those whose executor got the exploration and the edit, with nothing aborted.
func tallyHandoffs(requests []scripted.Request, trace string) (further, intact int) {
	asked, whole := map[string]int{}, map[string]bool{}
	for _, r := range requests {
		has := func(s string) bool { return bytes.Contains(r.Body, []byte(s)) }
		switch {
		case isReview(r):
		case r.Model == frontier:
			asked[r.Thread]++
		case r.Model == executor:
			whole[r.Thread] = has("EXPLORED") && has(trace) && !has("aborted by user")
		}
	}
	for thread, n := range asked {
		if n > frontierSteps {
			further++
		}
		if whole[thread] {
			intact++
		}
	}
	return further, intact
}
