package view

import (
	"strings"
	"testing"
	"time"

	"belay/internal/agent"
	"belay/internal/engine"
	"belay/internal/plan"
	"belay/internal/problem"
	"belay/internal/run"
)

func TestASilentAgentGetsAHeartbeatAndThenOneWarning(t *testing.T) {
	var out strings.Builder
	l := &Live{Out: &out}
	r := run.New("0123abcd")
	l.Observe(engine.Update{Run: r, Event: &run.Event{Body: &run.Started{}}})
	l.heartbeat(time.Now())
	l.Close()
	if out.Len() > 0 {
		t.Errorf("it began with %q", out.String())
	}
	l.Observe(engine.Update{Run: r, Event: &run.Event{Body: &run.TurnStarted{Agent: "api", Role: run.Worker}}})
	for _, c := range []struct {
		after    time.Duration
		warnings int
	}{{heartbeatEvery, 0}, {warnAfterSilence, 1}, {2 * warnAfterSilence, 0}} {
		out.Reset()
		l.heartbeat(time.Now().Add(c.after))
		if got := out.String(); !strings.Contains(got, "still going: api") || strings.Count(got, "has been silent") != c.warnings {
			t.Errorf("after %s: %q", c.after, got)
		}
	}
}

func TestTheHeartbeatNamesWhatIsRunning(t *testing.T) {
	var out strings.Builder
	l := &Live{Out: &out}
	for _, c := range []struct {
		activity agent.Activity
		want     string
	}{
		{agent.Activity{Kind: agent.SettingUp, Text: "npm ci"}, "still going: api (setup: npm ci)"},
		{agent.Activity{Kind: agent.Checking, Text: "npm test"}, "still going: api (check: npm test)"},
		{agent.Activity{Kind: agent.Message, Text: "Thinking."}, "still going: api;"},
	} {
		l.Observe(engine.Update{Agent: "api", Activity: c.activity})
		out.Reset()
		l.heartbeat(time.Now().Add(heartbeatEvery))
		if !strings.Contains(out.String(), c.want) {
			t.Errorf("got %q, want %q", out.String(), c.want)
		}
	}
}

func TestTheBellRingsForWhoMayHaveLeft(t *testing.T) {
	for _, c := range []struct {
		took     time.Duration
		exit     problem.Kind
		terminal bool
		want     bool
	}{
		{time.Minute, 0, true, true},
		{time.Minute, problem.Blocked, true, true},
		{time.Second, 0, true, false},
		{time.Minute, problem.Interrupted, true, false},
		{time.Minute, 0, false, false},
	} {
		var out strings.Builder
		l, r, began := &Live{Out: &out}, run.New("0123abcd"), time.Now()
		if c.terminal {
			l.Width = func() int { return 80 }
		}
		for _, e := range []run.Event{{Time: began, Body: &run.Started{}}, {Time: began.Add(c.took), Body: &run.Stopped{Exit: c.exit}}} {
			r.Apply(e)
			l.Observe(engine.Update{Run: r, Event: &e})
		}
		if strings.Contains(out.String(), "\a") != c.want {
			t.Errorf("%+v: %q", c, out.String())
		}
	}
}

func TestALongCheckIsNotCalledSilent(t *testing.T) {
	var out strings.Builder
	l := &Live{Out: &out}
	l.Observe(engine.Update{Agent: "api", Activity: agent.Activity{Kind: agent.Checking, Text: "make test"}})
	l.heartbeat(time.Now().Add(warnAfterSilence))
	if got := out.String(); !strings.Contains(got, "make test") || strings.Contains(got, "silent") {
		t.Errorf("got %q", got)
	}
}

func TestTheHeartbeatDropsTheCommandOfAGatedStep(t *testing.T) {
	var out strings.Builder
	l, r := &Live{Out: &out}, run.New("0123abcd")
	emit := func(body run.Body) {
		e := run.Event{Body: body}
		r.Apply(e)
		l.Observe(engine.Update{Run: r, Event: &e})
	}
	emit(&run.Created{Contract: run.Contract{Plan: plan.Plan{Steps: []plan.Step{{ID: "api"}, {ID: "web"}}}}})
	for _, step := range []string{"api", "web", run.FinalID} {
		l.Observe(engine.Update{Agent: step, Activity: agent.Activity{Kind: agent.SettingUp, Text: "npm ci"}})
	}
	emit(&run.Gated{Gate: run.Gate{Claim: run.Claim{Step: "api"}}})
	emit(&run.Passed{})
	out.Reset()
	l.heartbeat(time.Now().Add(heartbeatEvery))
	if got := out.String(); !strings.Contains(got, "still going: web (setup: npm ci);") {
		t.Errorf("got %q", got)
	}
}
