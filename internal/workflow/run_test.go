package workflow

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"belay/internal/plan"
	"belay/internal/problem"
)

func failOn(prompt string) func(context.Context, AgentCall) (string, error) {
	return func(_ context.Context, call AgentCall) (string, error) {
		if call.Prompt == prompt {
			return "", &Failed{Reason: "no answer"}
		}
		return strings.ToUpper(call.Prompt), nil
	}
}

func TestScripts(t *testing.T) {
	for source, want := range map[string]string{
		`log("nothing")`: `null`,
		`return parallel(["a", "bad", "c"].map(p => () => agent(p)))`:                                                                                `["A",null,"C"]`,
		`return parallel([() => { throw new Error("no") }, agent("a")])`:                                                                             `[null,"A"]`,
		`return pipeline(["a", "bad"], p => agent(p), (previous, item, i) => previous + item + i)`:                                                   `["Aa0",null]`,
		`try { await agent("bad", {label: "X 1"}) } catch (e) { return [e.id, e.reason] }`:                                                           `["x-1","no answer"]`,
		`return (await agent("[1]", {schema: {type: "array", items: {type: "number"}}}))[0] + 1`:                                                     `2`,
		`return Promise.all(["./src/a", "gone", "../x", "src/../../x"].map(lines))`:                                                                  `[50,null,null,null]`,
		`return [budget.total, budget.spent(), budget.remaining(), budget.operations(), budget.agents()]`:                                            `[100,null,null,3,1000]`,
		`export const meta = {args: {n: 1, m: 2}}; return args`:                                                                                      `{"n":7,"m":2}`,
		`export default async function (a) { return a.n }`:                                                                                           `7`,
		"#!/usr/bin/env belay\nconst s = `\nexport default é`; export const t = s; return t":                                                         `"\nexport default é"`,
		"\uFEFFexport const meta = {}\r\nreturn `a\r\nb` // end":                                                                                     `"a\nb"`,
		`return [typeof require, typeof process, typeof fetch, typeof std, typeof os, typeof setTimeout, typeof $host].every(t => t == "undefined")`: `true`,
		`return import("os").then(() => "loaded", () => "refused")`:                                                                                  `"refused"`,
		`return new Date(0).toISOString()`:                                                                                                           `"1970-01-01T00:00:00.000Z"`,
	} {
		h := &fakeHost{answer: failOn("bad"), budget: Budget{Ops: 2, MaxOps: 5, MaxTokens: 100}}
		same(t, h.run(t, inline(source), `{"n": 7}`), want)
	}
}

func TestScriptErrors(t *testing.T) {
	for source, want := range map[string]string{
		"let a = ;":                                            "test.js:2: SyntaxError",
		"if (x) {":                                             "test.js:2: the script ends too early",
		"import fs from 'fs'":                                  "test.js:2: a workflow cannot import",
		"await agent('a')\nnope()":                             "test.js:3: ReferenceError: 'nope' is not defined",
		"await parallel([() =>\n null.x])":                     "test.js:3: TypeError",
		"throw 'plain'":                                        "test.js: plain",
		"await agent('bad', {label: 'one'})":                   "test.js:2: one failed: no answer",
		"await new Promise(() => {})":                          "can never settle",
		"args.areas.map(String)":                               "the script reads areas, which --args did not give",
		"try { Math.random() } catch {}":                       "test.js:2: Math.random() is not available",
		"new Date()":                                           "new Date() is not available",
		"return {a: agent('a')}":                               "is an await missing?",
		"agent(`${agent('a')}`)":                               "test.js:2: a promise is used as a value",
		"agent('a', {shema: {}})":                              `test.js:2: agent()'s second argument has the unknown key "shema"; did you mean "schema"?`,
		"agent('a', {schema: {type: 'strng'}})":                `test.js:2: the schema is not valid`,
		"agent()":                                              "takes a prompt",
		"step({goal: 'g', checks: ['true']})":                  "cannot set checks",
		"step({scope: ['a']})":                                 "has no goal",
		"export const meta = {scope: ['../x']}":                "test.js:2: meta.scope has the path",
		"export const meta = {maxConcurrency: 65}":             "from 1 to 64",
		"export const meta = {phases: ['find']}; phase('fnd')": `did you mean "find"?`,
		"export const meta = {maxAgents: 2}; for (;;) await agent('a')": "more than its limit of 2 agents",
		"agent('a'); export const meta = {}":                            "before any agent",
		"function f() { f() }; f()":                                     "test.js:2: InternalError: stack overflow",
		"JSON.parse('['.repeat(1e6))":                                   "stack overflow",
		"eval('('.repeat(1e6))":                                         "stack overflow",
		"return 'x'.repeat(17 << 20)":                                   "larger than 16 MiB",
		"//" + strings.Repeat("x", MaxScriptBytes):                      "larger than 1 MiB",
	} {
		_, err := Run(t.Context(), inline("\n"+source), nil, Limits{CPU: time.Minute}, &fakeHost{answer: failOn("bad")})
		mentions(t, err, want)
	}
}

func TestErrorKinds(t *testing.T) {
	for source, want := range map[string]problem.Kind{"nope()": problem.Usage, "await agent('a'); nope()": problem.Blocked} {
		if _, err := Run(t.Context(), inline(source), nil, Limits{}, &fakeHost{}); problem.KindOf(err) != want {
			t.Errorf("%s: got kind %d, want %d", source, problem.KindOf(err), want)
		}
	}
}

func TestRunawayScripts(t *testing.T) {
	for _, source := range []string{
		"for (;;) {}",
		"for (;;) try { for (;;) {} } catch {}",
		"for (;;) await null",
		"for (;;) log('x')",
		"for (;;) await parallel([async () => { await 0; for (;;) {} }])",
		"/(a+)+$/.test('a'.repeat(60) + 'b')",
	} {
		_, err := Run(t.Context(), inline(source), nil, Limits{CPU: 50 * time.Millisecond}, &fakeHost{})
		mentions(t, err, "endless loop")
	}
	for _, source := range []string{
		"const a = []; for (;;) a.push('x'.repeat(1e5))",
		"const a = []; for (;;) a.push({})",
		"let a; await parallel([() => { for (;;) a = {a} }])",
		"const p = 'x'.repeat(1e5); for (;;) agent(p)",
	} {
		_, err := Run(t.Context(), inline(source), nil, Limits{Memory: 4 << 20, CPU: time.Minute}, &fakeHost{})
		mentions(t, err, "ran out of its 4 MiB")
	}
}

func TestAnInterpreterThatWillNotStopIsLeftBehind(t *testing.T) {
	release := make(chan struct{})
	defer close(release)
	m, err := newInterpreter(inline("0"), Limits{CPU: time.Millisecond}, noBudget)
	same(t, err, "<nil>")
	defer m.close()
	mentions(t, m.compute(t.Context(), func() error { return spinUntil(release) }), "endless loop")
}

func TestCancelStopsAComputingScript(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer time.AfterFunc(20*time.Millisecond, cancel).Stop()
	if _, err := Run(ctx, inline("for (;;) {}"), nil, Limits{CPU: time.Hour}, &fakeHost{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestHostErrorsEndTheRun(t *testing.T) {
	script := inline(`await parallel(["stop", "slow", "queued"].map(p => () => agent(p).catch(() => {})))`)
	for kind, wantCancelled := range map[problem.Kind]bool{problem.Broken: true, problem.Paused: false} {
		cause, cancelled := problem.New(kind, "stop"), false
		h := &fakeHost{answer: func(ctx context.Context, call AgentCall) (string, error) {
			if call.Prompt == "stop" {
				return "", cause
			}
			if wantCancelled {
				<-ctx.Done()
			}
			time.Sleep(20 * time.Millisecond)
			cancelled = ctx.Err() != nil
			return "", cause
		}}
		_, err := Run(t.Context(), script, nil, Limits{Concurrency: 2}, h)
		if !errors.Is(err, cause) || cancelled != wantCancelled || len(h.agents) != 2 {
			t.Errorf("kind %d: got %v, cancelled %v, %d agents", kind, err, cancelled, len(h.agents))
		}
	}
}

func TestManyAgentsKeepToTheConcurrency(t *testing.T) {
	var now, started, over atomic.Int32
	var first sync.WaitGroup
	first.Add(5)
	h := &fakeHost{answer: func(context.Context, AgentCall) (string, error) {
		if now.Add(1) > 5 {
			over.Add(1)
		}
		defer now.Add(-1)
		if started.Add(1) <= 5 {
			first.Done()
			first.Wait()
		}
		return "", nil
	}}
	same(t, h.run(t, inline(`export const meta = {maxConcurrency: 5, maxAgents: 2000}
		return (await parallel(Array(2000).fill(() => agent("same", {label: "final"})))).length`), ""), "2000")
	ids := map[string]bool{}
	for _, call := range h.agents {
		ids[call.ID] = true
	}
	same(t, []int{int(over.Load()), len(ids), len(h.recorded)}, "[0 2000 2000]")
}

func TestPipelineHasNoBarrier(t *testing.T) {
	reached := make(chan struct{})
	h := &fakeHost{answer: func(_ context.Context, call AgentCall) (string, error) {
		switch call.Prompt {
		case "slow":
			<-reached
		case "fast again":
			close(reached)
		}
		return call.Prompt, nil
	}}
	same(t, h.run(t, inline(`return pipeline(["slow", "fast"], p => agent(p), p => agent(p + " again"))`), ""), `["slow again","fast again"]`)
}

func prompts(h *fakeHost) []string {
	var all []string
	for _, call := range h.agents {
		all = append(all, call.Prompt)
	}
	slices.Sort(all)
	return all
}

func TestReplayGoesByContent(t *testing.T) {
	h := &fakeHost{}
	h.run(t, inline(`await agent("a", {label: "l", model: "m"}); await agent("b"); await agent("b")`), "")
	h.run(t, inline(`await agent("new"); for (const _ of "123") await agent("b"); phase("p"); await agent("a", {model: "m", label: "l"})`), "")
	same(t, prompts(h), "[b new]")
}

func TestRestartRepeatsWhatUsedTheResult(t *testing.T) {
	h, script := &fakeHost{}, inline(`return pipeline(["a", "b"], p => agent(p), found => agent("check " + found))`)
	h.run(t, script, "")
	delete(h.recorded, h.agents[slices.IndexFunc(h.agents, func(c AgentCall) bool { return c.Prompt == "a" })].Key)
	h.answer = func(_ context.Context, call AgentCall) (string, error) { return call.Prompt + "2", nil }
	same(t, h.run(t, script, ""), `["check a22","CHECK B"]`)
	same(t, prompts(h), "[a check a2]")
}

func TestIDsSurviveReordering(t *testing.T) {
	first := newCallNamer(nil, nil)
	a := first.call([]byte("a"), "check", "verify", "")
	second := newCallNamer(map[string]string{a.Key: a.ID}, nil)
	same(t, []string{second.call([]byte("b"), "check", "verify", "").ID, second.call([]byte("a"), "check", "verify", "").ID}, "[verify-check check]")
}

func TestStepsAreValidPlanSteps(t *testing.T) {
	h := &fakeHost{}
	h.run(t, inline(`phase("fix"); log("n", {a: 1})
		for (const id of ["Final", "../é", "x".repeat(200), "x".repeat(200), undefined]) step({id, goal: "修正", scope: "src", prove: true})`), "")
	p := plan.Plan{Goal: "g"}
	for _, call := range h.steps {
		call.Step.Checks = []plan.Check{{Run: "true"}}
		p.Steps = append(p.Steps, call.Step)
	}
	if err := p.Normalize(); err != nil || len(p.Steps) != 5 || !p.Steps[0].Prove {
		t.Errorf("got %v, %+v", err, p.Steps)
	}
	same(t, h.notes, `[phase fix n {"a":1}]`)
}

// spinUntil uses the CPU, as a native loop of the interpreter does.
func spinUntil[T any](released <-chan T) error {
	for {
		select {
		case <-released:
			return nil
		default:
			runtime.Gosched()
		}
	}
}
