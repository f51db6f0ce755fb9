package codex

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"belay/internal/agent"
	"belay/internal/config"
	"belay/internal/scripted"
)

func TestTurnReportsWhatTheAgentDid(t *testing.T) {
	t.Parallel()
	f := start(t, steps(scripted.Patch("src/a.txt", "one"), scripted.Shell(`echo "it's $(cat src/a.txt)"`), scripted.Say(`{"ok":true}`)), "", "")
	for _, name := range []string{"gpt-6-sol", "gpt-5.5"} {
		spec := f.worker()
		spec.Instructions, spec.Model.Name = "STANDING", name
		thread := f.open(spec)
		o := take(t.Context(), thread, agent.Turn{
			Prompt: "do it", Model: config.Model{Name: name, Effort: "high"}, Schema: json.RawMessage(`{"type":"object"}`),
		})
		must(t, o.err)
		if edits := o.of(agent.Edit); o.answer != `{"ok":true}` || len(edits) != 1 || !slices.Equal(edits[0].Paths, []string{"src/a.txt"}) {
			t.Errorf("%s gave %+v", name, o)
		}
		if command := o.text(agent.Command); command != `echo "it's $(cat src/a.txt)"`+"\n" {
			t.Errorf("the command was reported as %q", command)
		}
		has(t, o.text(agent.Output), "it's one")
		if !maps.Equal(o.requests(), map[string]int64{name: 3}) {
			t.Errorf("usage: %v", o.requests())
		}
		r := f.last(thread)
		if r.Prompt != "do it" || r.Model != name || r.Effort != "high" || string(r.Schema) != `{"type":"object"}` || r.Dir != spec.WorkDir() {
			t.Errorf("the model got prompt %q, model %s, effort %s, schema %s in %s", r.Prompt, r.Model, r.Effort, r.Schema, r.Dir)
		}
		has(t, r.Instructions, "STANDING")
	}
}

func byPrompt(replies map[string][]scripted.Reply) script {
	return func(r scripted.Request) scripted.Reply { return r.Steps(replies[r.Prompt]...) }
}

func TestOnlyTheLastFinalMessageIsTheAnswer(t *testing.T) {
	t.Parallel()
	f := start(t, byPrompt(map[string][]scripted.Reply{
		"two":      {scripted.All(scripted.Say("PASS"), scripted.Say("REVISE"))},
		"comment":  {scripted.All(scripted.Say("REVISE"), scripted.Comment("PASS"))},
		"progress": {scripted.All(scripted.Say("PASS"), scripted.Shell("true")), {}},
		"aside":    {scripted.Aside("PASS"), {}},
		"prose":    {scripted.Say("429: usage limit reached, rate limit exceeded")},
	}), "", "")
	thread := f.open(f.worker())
	for prompt, want := range map[string]string{
		"two": "REVISE", "comment": "REVISE", "progress": "", "aside": "", "prose": "429: usage limit reached, rate limit exceeded",
	} {
		if o := f.ask(thread, prompt); o.answer != want || len(o.of(agent.Message)) == 0 {
			t.Errorf("%s: want the answer %q, got %+v", prompt, want, o)
		}
	}
}

func TestFaultsAreTyped(t *testing.T) {
	t.Parallel()
	resets := time.Now().Add(time.Hour).Truncate(time.Second)
	cases := map[string]struct {
		reply scripted.Reply
		kind  agent.FaultKind
	}{
		"login": {scripted.Unauthorized(), agent.LoggedOut}, "rate": {scripted.RateLimited(), agent.Transient},
		"limit": {scripted.UsageLimit(resets), agent.UsageLimit}, "quota": {scripted.NoQuota(), agent.UsageLimit},
		"context": {scripted.ContextFull(), agent.ContextFull}, "outage": {scripted.ServerError(), agent.Transient},
		"busy": {scripted.Overloaded(), agent.Transient}, "model": {scripted.ModelNotFound(), agent.Rejected},
		"bad": {scripted.BadRequest(), agent.Rejected}, "cut": {scripted.CutShort(), agent.Transient},
		"gateway": {scripted.HTTPError(502, "bad_gateway"), agent.Transient},
	}
	f := start(t, func(r scripted.Request) scripted.Reply { return cases[r.Prompt].reply }, "", "")
	spec := f.worker()
	for prompt, c := range cases {
		thread := f.open(spec)
		o := take(t.Context(), thread, agent.Turn{Prompt: prompt})
		fault, ok := errors.AsType[*agent.Fault](o.err)
		if !ok || fault.Kind != c.kind || len(o.requests()) > 0 || prompt == "limit" && !fault.ResetsAt.Equal(resets) {
			t.Errorf("%s: want %s and no usage, got %#v and %v", prompt, c.kind, o.err, o.requests())
		}
		if o = f.ask(thread, "go on"); o.requests()["gpt-6.3-astra"] != int64(len(f.received(thread))-1) {
			t.Errorf("usage after %s: %+v", prompt, o.of(agent.Used))
		}
	}
}

func TestRetriesAreNoticesAndBounded(t *testing.T) {
	t.Parallel()
	f := start(t, steps(scripted.CutShort(), scripted.Say("done")), "", "")
	f.write(f.configPath(), strings.NewReplacer(
		"stream_max_retries = 0", "stream_max_retries = 1", "unbounded_connection_retries = false", "unbounded_connection_retries = true",
	).Replace(f.model.Config()))
	thread := f.open(f.worker())
	has(t, f.ask(thread, "go").text(agent.Notice), "Reconnecting")
	f.model.Close()
	if o := take(t.Context(), thread, agent.Turn{Prompt: "go"}); faultKind(o.err) != agent.Transient {
		t.Errorf("with the service down: %v", o.err)
	}
}

func TestCancellingEndsTheTurnAndKeepsTheThread(t *testing.T) {
	t.Parallel()
	f := start(t, byPrompt(map[string][]scripted.Reply{"hang": {scripted.Hang()}, "again": {scripted.Say("back")}}), "", "")
	thread := f.open(f.worker())
	cause := errors.New("paused")
	for _, delay := range []time.Duration{0, 200 * time.Microsecond, 2 * time.Millisecond, 100 * time.Millisecond} {
		ctx, cancel := context.WithTimeoutCause(t.Context(), delay, cause)
		o := take(ctx, thread, agent.Turn{Prompt: "hang"})
		cancel()
		if !errors.Is(o.err, cause) || f.ask(thread, "again").answer != "back" {
			t.Errorf("cancelled after %v: %+v", delay, o)
		}
	}
}

func TestLongPromptsAndOverlongOnes(t *testing.T) {
	t.Parallel()
	f := start(t, steps(scripted.Say("read")), "", "")
	prompt := strings.Repeat("é<\"\n", 60_000)
	for _, spec := range []agent.Spec{f.reviewer(), f.worker()} {
		thread := f.open(spec)
		f.ask(thread, prompt)
		if f.last(thread).Prompt != prompt {
			t.Error("the prompt did not arrive whole")
		}
	}
	thread := f.open(f.worker())
	if o := take(t.Context(), thread, agent.Turn{Prompt: strings.Repeat("x", 1<<20+1)}); faultKind(o.err) != agent.Rejected {
		t.Errorf("an overlong prompt gave %v", o.err)
	}
	f.ask(thread, "shorter")
}

func TestResumeKeepsHistoryAndCountsUsageOnce(t *testing.T) {
	t.Parallel()
	f := start(t, func(r scripted.Request) scripted.Reply {
		return r.Steps(scripted.Patch("a.txt", r.Prompt), scripted.Say("done"))
	}, "", "")
	spec := f.worker()
	spec.Keep = true
	thread := f.open(spec)
	f.ask(thread, "FIRST")
	for _, restart := range []bool{false, true} {
		thread.Close()
		if restart {
			f.restart()
		}
		spec = f.worker()
		spec.Keep, spec.Resume = true, thread.ID()
		thread = f.open(spec)
		o := f.ask(thread, "later")
		if thread.ID() != spec.Resume || o.requests()["gpt-6.3-astra"] != 2 || read(spec.Sandbox.Dir, "a.txt") != "later\n" {
			t.Errorf("resumed %s as %s in a new directory: %+v", spec.Resume, thread.ID(), o)
		}
		has(t, string(f.last(thread).Body), "FIRST")
	}
	spec.Resume = "01a20000-0000-7000-8000-000000000000"
	if id := f.open(spec).ID(); id == spec.Resume || id == "" {
		t.Errorf("a lost thread was opened as %q", id)
	}
}
