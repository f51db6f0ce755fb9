package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"belay/internal/proc"
	"belay/internal/scripted"
)

func benchBytes(l *lab) error {
	f, err := l.enter("bytes", tinyFiles, repairer, belayChange, plainRepair, l.cewpChange(true))
	if err != nil {
		return err
	}
	var rows [][]string
	for _, c := range f.present() {
		c.requests = changeRequests + repairRequests
		c.site.server.Record()
		if err := inOrder(c.untimed, c.untimed); err != nil {
			return err
		}
		both := c.site.server.Requests()
		earlier, requests := both[:c.requests], both[c.requests:]
		work, repair, review := requests[:2], requests[2:4], requests[4:]
		row := []string{c.name, count(size(work)), count(size(review)), count(size(work) + size(review)), count(size(repair))}
		for _, pair := range [][2]scripted.Request{{earlier[0], work[0]}, {earlier[4], review[0]}, {work[1], repair[0]}} {
			share, err := sharedPrefix(pair[0], pair[1])
			if err != nil {
				return err
			}
			row = append(row, fmt.Sprintf("%.1f%%", share*100))
		}
		rows = append(rows, row)
	}
	l.section("Bytes sent to the model (`bytes`)", "Request bodies for a change whose first attempt fails its check. "+
		"A prefix is how much of a turn's first prompt repeats the start of an earlier one: the same role's in an earlier run of the same change or, for a repair, the worker's last.")
	l.table([]string{"Contender", "Work", "Review", "Per change", "Per repair", "Work prefix", "Review prefix", "Repair prefix"}, rows...)
	return nil
}

// repairRequests are a second patch and its last message.
const repairRequests = 2

// repairer is solve with a worker whose first attempt is wrong.
func repairer(r scripted.Request) scripted.Reply {
	switch {
	case isReview(r):
		return solve(r)
	case r.Turn == 0 && !strings.Contains(r.Prompt, "Repair"): // a peer repairs on a new thread
		return edit(r, changed, "bad")
	}
	return edit(r, changed, "good")
}

// plainRepair resumes the worker's thread, and gives the reviewer the diff as belay does.
func plainRepair(s *site) *contender {
	c := plainChange("plain Codex", s.launcher)(s)
	c.work = all(
		s.does(s.launcher, "exec", "--sandbox", "workspace-write", changeGoal),
		failing(s.does(strings.Fields(changeCheck)...)),
		s.does(s.launcher, "exec", "--sandbox", "workspace-write", "resume", "--last", changeCheck+" exited with 1. Repair it."),
		s.does(strings.Fields(changeCheck)...),
		s.does("git", "diff"),
		func() error {
			return s.run(s.launcher, "exec", "--sandbox", "read-only", reviewTask+"\n"+s.out.String())
		},
	)
	return c
}

// failing gives a step whose check must run and fail.
func failing(check func() error) func() error {
	return func() error {
		err := check()
		if _, ran := proc.ExitCode(err); ran {
			return nil
		}
		return cmp.Or(err, errors.New("a check passed on a wrong edit"))
	}
}

func size(requests []scripted.Request) (total int) {
	for _, r := range requests {
		total += len(r.Body)
	}
	return total
}

// sharedPrefix is the part of the later prompt that a cache of the earlier could serve.
func sharedPrefix(earlier, later scripted.Request) (float64, error) {
	var prompts [2][]byte
	for i, r := range []scripted.Request{earlier, later} {
		// Ids and metadata differ in every request, and are no part of the prompt.
		var body struct {
			Instructions, Tools json.RawMessage
			Input               []struct{ Role, Tools, Content, Input, Arguments, Output json.RawMessage }
		}
		if err := json.Unmarshal(r.Body, &body); err != nil {
			return 0, err
		}
		prompts[i] = slices.Concat(body.Instructions, body.Tools)
		for _, item := range body.Input {
			prompts[i] = slices.Concat(prompts[i], item.Role, item.Tools, item.Content, item.Input, item.Arguments, item.Output)
		}
	}
	same := 0
	for same < min(len(prompts[0]), len(prompts[1])) && prompts[0][same] == prompts[1][same] {
		same++
	}
	return float64(same) / float64(len(prompts[1])), nil
}
