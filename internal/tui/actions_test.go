package tui

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"belay/internal/engine"
	"belay/internal/git/gittest"
	"belay/internal/proposal"
	"belay/internal/run"
	"belay/internal/scripted"
	"belay/internal/scripted/play"
	"belay/internal/testenv"
)

// propose opens the dashboard on a new run, whose agents are the real Codex acting out a play.
func propose(t *testing.T, files, script string, req proposal.Request) screen {
	home := testenv.Home(t)
	p := gittest.Must(play.Parse(script, home))
	server := gittest.Must(scripted.Start(p.Reply))
	t.Cleanup(func() { p.Close(); server.Close() })
	for name, dir := range map[string]string{"HOME": "", "CODEX_HOME": ".codex", "XDG_CONFIG_HOME": ".config", "XDG_CACHE_HOME": ".cache"} {
		t.Setenv(name, filepath.Join(home, dir))
	}
	t.Setenv("BELAY_CODEX", testenv.Codex(t))
	gittest.OK(t, server.WriteHome(os.Getenv("CODEX_HOME")))
	root := gittest.New(t, files).Root
	t.Chdir(root)
	e := gittest.Must(engine.Open(t.Context(), root))
	e.Yes = true // as under `belay run --yes --watch`, which must not answer for the dashboard
	r := gittest.Must(e.Propose(t.Context(), req))
	t.Cleanup(func() { _, _ = e.Stop(context.Background(), r.ID, ""); e.Close() })
	return open(t, e, r)
}

func TestKeysCarryAPlanThroughAHumanGate(t *testing.T) {
	s := propose(t, "put a.txt", "worker\n  patch a.txt first\nworker Say second\n  patch a.txt second\n",
		proposal.Request{Goal: "Reword it", Scope: []string{"a.txt"}, Checks: []string{"true"}, Human: true})
	s.keys("p")
	s.await("No process drives the run.")
	s.keys("a")
	s.await("Approve this plan?", "Scope a.txt")
	s.keys("enter", "n")
	s.await("You said no", "◆ proposed")
	s.keys("r")
	s.await("Approve this plan?")
	s.keys("y")
	s.await("change ◆ waiting", "r resume")

	s.keys("n", "tab", "tab", "tab")
	s.await("[diff]", "+first")
	s.keys("d", "Say second, quietly", "enter")
	s.await(`Do you reject step "change"`)
	s.keys("y")
	s.await("is rejected. Press r")
	s.keys("r")
	s.await("Go on with run")
	s.keys("y")
	s.await("+second", "a approve", "r resume")
	s.keys("a")
	s.await(`Do you approve step "change"`, "Changes: a.txt")
	s.keys("y")
	s.await("is approved. Press r")
	s.keys("r")
	s.await("Go on with run")
	s.keys("y")
	s.await("f finalize")
	s.keys("f")
	s.await("sign its receipt?")
	s.keys("y")
	s.await("The run is finalized.", "1/1 gated")

	var answers []run.Answered
	for _, e := range s.r.Events {
		if answer, ok := e.Body.(*run.Answered); ok {
			answers = append(answers, run.Answered{Approve: answer.Approve, Note: answer.Note, By: answer.By})
		}
	}
	if want := []run.Answered{{Note: "Say second, quietly", By: "dashboard"}, {Approve: true, By: "dashboard"}}; !slices.Equal(answers, want) {
		t.Errorf("got %+v", answers)
	}
	gittest.Equal(t, s.r.Finalized.By, "dashboard")
}

func TestKeysControlAWorkflow(t *testing.T) {
	const script = `export const meta = { name: "pair", description: "Two agents" }
return await parallel(["one", "two"].map(label => () => agent(label, { label })))`
	s := propose(t, "put pair.js '"+script+"'", "agent Hurry\n  say Hurried.\nagent\n  hang\n", proposal.Request{Workflow: "pair.js"})
	s.keys("r")
	s.await("Approve this plan?")
	s.keys("y")
	s.await("2 running", "p pause")
	s.keys("/", "one", "enter", "G", "x", "n")
	gittest.Equal(t, s.busy, "")
	s.keys("x", "y")
	s.await("one ◆ stopped", "1 running")
	s.keys("p")
	s.await("pausing")
	s.keys("X", "y")
	s.await("it was stopped", "2 stopped")

	s.keys("t", "Hurry", "enter")
	s.await("Try one again?")
	s.keys("y", "tab", "tab")
	s.await("one ✓ done", "Hurried.")

	s.keys("s", " No", "enter")
	s.await("Save the script")
	s.keys("y")
	s.await("cannot name a workflow")
	s.keys("esc", "s", "-2", "enter")
	s.await("Save the script")
	s.keys("y")
	s.await("Saved .belay/workflows/pair-2.js")
	gittest.Equal(t, string(gittest.Must(os.ReadFile(".belay/workflows/pair-2.js"))), s.r.Contract.Workflow.Script)
}

func TestKeysAnswerAWorker(t *testing.T) {
	s := propose(t, "put a.txt", `worker
  say {"outcome":"blocked","question":"May I add the module?","needs":{"paths":["deps.txt"]}}
worker
  say {"outcome":"blocked","question":"Version 1 or 2?"}
worker Take version 2
  sh echo 2 > deps.txt
`, proposal.Request{Goal: "Add it", Scope: []string{"a.txt"}, Checks: []string{"test -s deps.txt"}})
	resume := func(question string) {
		s.keys("r")
		s.await(question)
		s.keys("y")
	}
	s.keys("A")
	s.await("Nothing here has asked")
	resume("Approve this plan?")
	s.await("change ◆ waiting", "r resume")
	s.keys("n")
	s.await("A answer", "+ grant")
	s.lacks("a approve")
	s.keys("+")
	s.await("Asks May I add the module?", "Needs deps.txt")
	s.keys("enter")
	s.await("Grant step change deps.txt?")
	s.keys("y")
	s.await("It is granted. Press r")
	resume("Go on with run")
	s.await("Version 1 or 2?", "A answer", "r resume")
	s.lacks("+ grant")
	s.keys("A", "Take version 2", "enter")
	s.await("Your answer is recorded. Press r")
	resume("Go on with run")
	s.await("f finalize")
}
