package codex

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"belay/internal/agent"
	"belay/internal/config"
	"belay/internal/scripted"
)

const planner, executor = "gpt-5.6-sol", "gpt-5.6-luna"

var (
	explore   = scripted.Shell("echo EXPLO''RED")
	todo      = scripted.Todo("edit a", "edit b", "run the checks")
	patch     = scripted.Patch("a.txt", "first")
	badPatch  = scripted.RawPatch("*** Update File: absent.txt\n@@\n-x\n+y")
	shellEdit = scripted.Shell("echo first >>a.txt; echo WRO''TE")
)

// planning gives the planner's replies over all of its turns, and then leaves it
// waiting, as a real model would, for the interrupt.
func planning(replies ...scripted.Reply) script {
	var mu sync.Mutex
	asked := map[string]int{}
	return func(r scripted.Request) scripted.Reply {
		if r.Model == executor {
			return r.Steps(scripted.Patch("b.txt", "second"), scripted.Say("finished"))
		}
		mu.Lock()
		defer mu.Unlock()
		asked[r.Thread]++
		if asked[r.Thread] > len(replies) {
			return scripted.Hang()
		}
		return replies[asked[r.Thread]-1]
	}
}

func (f *fixture) prewalk(spec agent.Spec) (agent.Thread, outcome) {
	return f.prewalkWith(spec, func(context.Context) (bool, error) { return read(spec.Sandbox.Dir, "a.txt") != "", nil })
}

func (f *fixture) prewalkWith(spec agent.Spec, edited func(context.Context) (bool, error)) (agent.Thread, outcome) {
	spec.Prewalk, spec.Model.Name = true, planner
	thread, err := f.Open(f.Context(), spec)
	if err != nil {
		return nil, outcome{err: err}
	}
	return thread, take(f.Context(), thread, agent.Turn{
		Prompt: "THE_TASK", Model: config.Model{Name: planner, Effort: "high"}, Schema: json.RawMessage(`{"type":"object"}`),
		Handoff: &agent.Handoff{Executor: config.Model{Name: executor, Effort: "medium"}, Nudges: 2, Edited: edited},
	})
}

// handedOff checks the executor's first request, and returns its history.
func (f *fixture) handedOff(thread agent.Thread, o outcome) string {
	f.Helper()
	if o.err != nil || o.answer != "finished" || len(o.of(agent.HandedOff)) != 1 || o.requests()[executor] != 2 {
		f.Errorf("outcome: %+v", o)
		return ""
	}
	requests := f.received(thread)
	r := requests[len(requests)-2]
	if r.Model != executor || r.Effort != "medium" || r.Prompt != executePrompt || r.Schema == nil || r.Kind != "turn" {
		f.Errorf("the hand-off went to %s at %s effort with the prompt %q", r.Model, r.Effort, r.Prompt)
	}
	has(f, requests[0].Prompt, "THE_TASK", "5 to 9")
	lacks(f, r.Instructions, "5 to 9")
	lacks(f, string(r.Body), "aborted by user", "turn_aborted")
	has(f, string(r.Body), "THE_TASK", "run the checks")
	return string(r.Body)
}

func TestPrewalkHandsOffAtTheFirstEditAfterTheList(t *testing.T) {
	t.Parallel()
	stop := scripted.Say("that is my plan")
	for name, c := range map[string]struct {
		replies []scripted.Reply
		history string
	}{
		"whole script":     {[]scripted.Reply{scripted.All(todo, patch, explore, scripted.Patch("c.txt", "x"))}, "EXPLORED"},
		"shell edit":       {[]scripted.Reply{todo, explore, shellEdit}, "WROTE"},
		"unreported edit":  {[]scripted.Reply{todo, scripted.Shell("echo first >a.txt; echo x >/usr/outside")}, "Read-only"},
		"failed patch":     {[]scripted.Reply{todo, badPatch, explore, patch}, "EXPLORED"},
		"edit before list": {[]scripted.Reply{patch, explore, todo, explore, shellEdit}, "WROTE"},
		"nudged":           {[]scripted.Reply{stop, todo, stop, patch}, "not been started"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := start(t, planning(c.replies...), "", "")
			thread, o := f.prewalk(f.worker())
			has(t, f.handedOff(thread, o), c.history)
			if n := o.requests()[planner]; n != int64(len(c.replies)) {
				t.Errorf("the planner finished %d steps of %d", n, len(c.replies))
			}
			f.ask(thread, "repair")
			if f.last(thread).Model != executor {
				t.Errorf("a repair went to %s", f.last(thread).Model)
			}
		})
	}
}

func TestPrewalkWithoutAnEditIsAnError(t *testing.T) {
	t.Parallel()
	f := start(t, steps(todo, scripted.Say("all done")), "", "")
	thread, o := f.prewalk(f.worker())
	if last := f.last(thread); !errors.Is(o.err, agent.ErrNoHandoff) || last.Turn != 2 || last.Model != planner {
		t.Errorf("error %v after turn %d on %s", o.err, last.Turn, last.Model)
	}
}

func TestPrewalkThatFindsTheEditLate(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		next    scripted.Reply
		history string
	}{
		"turn has ended":    {scripted.Say("over to you"), "over to you"},
		"next step runs":    {scripted.Shell("sleep 0.7; echo SLE''PT"), "SLEPT"},
		"planner is silent": {scripted.Hang(), "WROTE"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			plan, late := planning(scripted.All(todo, shellEdit), c.next), make(chan struct{})
			f := start(t, func(r scripted.Request) scripted.Reply {
				if r.Model == planner && r.Step == 1 {
					close(late)
				}
				return plan(r)
			}, "", "")
			has(t, f.handedOff(f.prewalkWith(f.worker(), func(context.Context) (bool, error) {
				<-late
				return true, nil
			})), c.history)
		})
	}
}

func TestSixteenPrewalksKeepTheirHistories(t *testing.T) {
	t.Parallel()
	f := start(t, planning(explore, todo, patch), "", "")
	var all sync.WaitGroup
	for range 16 {
		spec := f.worker()
		all.Go(func() {
			history := f.handedOff(f.prewalk(spec))
			has(t, history, "EXPLORED", "Add File: a.txt", fmt.Sprintf("<cwd>%s</cwd>", spec.WorkDir()))
			if calls, results := strings.Count(history, `"custom_tool_call"`), strings.Count(history, "Script completed"); calls != 3 || results != 3 {
				t.Errorf("the history has %d calls and %d results", calls, results)
			}
			has(t, read(spec.Sandbox.Dir, "a.txt")+read(spec.Sandbox.Dir, "b.txt"), "first\nsecond")
		})
	}
	all.Wait()
}
