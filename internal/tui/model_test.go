package tui

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"belay/internal/agent"
	"belay/internal/git/gittest"
	"belay/internal/journal"
	"belay/internal/plan"
	"belay/internal/problem"
	"belay/internal/run"
)

func TestRowsGiveStateModelsAndUsage(t *testing.T) {
	c := workflowContract()
	c.Budget.Tokens = 2000
	s := newStory(t, c, &run.Phase{Title: "find"},
		started("walker", "find"), &run.HandedOff{Agent: "walker", Model: "small"},
		&run.Used{Agent: "walker", Model: "small", Tokens: agent.Tokens{Input: 1000, Output: 200}, Tools: 3},
		started("silent", "find"), answered("silent", `{"bugs":[1]}`))
	s.await("phase find · 2 agents: 1 running, 1 done", "operations 2/4000 · tokens ≥1.2k/2.0k",
		"> walker ● running big → small 1.2k 3", "silent ✓ done big - 0", "x stop")
	s.keys("j", "tab")
	s.await(`{ "bugs": [ 1 ] }`)

	gittest.OK(t, s.lock.Unlock())
	s.await("walker ◆ stopped", "the process that drove it ended", "r resume")
	s.lacks("p pause")
}

func TestSelectionStaysOnItsRow(t *testing.T) {
	s := newStory(t, workflowContract(), append(crowd(30), started("mine", "verify"))...)
	s.await("> mine")
	s.add(started("late", "find"), started("later", "verify"))
	s.Update(tea.WindowSizeMsg{Width: 200, Height: 13})
	s.await("> mine")

	s.keys("/", "agent-29x", "backspace", "enter")
	s.await("/agent-29", "▾ find", "agent-29 ✓", "3/3")
	s.keys("esc")
	s.await("32/36", "> agent-29")
	s.keys("/", "Verify run", "enter", "j")
	s.add(answered("mine", "1"))
	s.await("> mine ✓ done")
	s.keys("esc")

	s.keys("h")
	s.await(">▸ verify")
	s.lacks("mine")
	s.add(&run.TurnEnded{Agent: "later", Outcome: run.Failure, Error: "no usable answer"})
	s.keys("g", "n", "tab")
	s.await("> later ✗ failed", "no usable answer")
}

// Whatever the size, the keys and the text, the screen is full, and has no control but belay's own colours.
func TestScreenFitsAndTextStaysText(t *testing.T) {
	hostile := "\x1b[2J\x1b[45m\x1b]0;t\a\r\u202e\u009b漢字👩‍👩‍👧\t\n" + strings.Repeat("漢w", 200)
	quoted := string(run.Encode(&run.Phase{Title: hostile})[0].Body)
	c := workflowContract()
	c.Plan.Goal, c.Workflow.Name = hostile, hostile
	turn := started("a", hostile)
	turn.Model.Name = hostile
	s := newStory(t, c, &run.Phase{Title: hostile}, &run.Noted{Text: hostile}, turn, answered("a", quoted[len(`{"title":`):len(quoted)-1]),
		&run.StepAdded{Step: plan.Step{ID: "fix", Goal: hostile, Scope: []string{hostile}}},
		&run.Worked{Step: "fix", Snapshot: run.Snapshot{Summary: hostile, Files: []run.File{{Path: hostile}}}},
		&run.Checked{Step: "fix", Results: run.Results{{Command: hostile, Tail: hostile}}},
		&run.Reviewed{Step: "fix", Verdict: run.Verdict{Summary: hostile}}, &run.Stopped{Exit: problem.Blocked, Reason: hostile})
	for _, kind := range []agent.ActivityKind{agent.Prompted, agent.Command, agent.Output, agent.Todo, agent.Message} {
		s.log("a", kind, hostile)
	}
	own := regexp.MustCompile(`\x1b\[(0|1|2|7|3[1236])?m`)
	for _, size := range [][2]int{{80, 24}, {40, 12}, {41, 13}, {162, 12}, {250, 70}} {
		s.Update(tea.WindowSizeMsg{Width: size[0], Height: size[1]})
		check := func(keys ...string) {
			t.Helper()
			s.keys(keys...)
			lines := strings.Split(own.ReplaceAllString(s.View().Content, ""), "\n")
			gittest.Equal(t, len(lines), size[1])
			for _, l := range lines {
				if ansi.StringWidth(l) != size[0] || strings.ContainsAny(l, "\x1b\a\r\t\u202e\u009b") {
					t.Fatalf("at %v after %q: %q", size, keys, l)
				}
			}
		}
		s.keys("g")
		for range s.list.rows {
			for range tabs {
				check("tab")
				if s.list.current().kind == agentRow && s.detail.tab == promptTab {
					s.await(`\x1b[2J`, "[prompt]")
				}
				check("enter", "pgdown")
				check("enter")
			}
			check("j")
		}
		check("?")
		check("esc", "/")
		s.Update(tea.PasteMsg{Content: hostile})
		check()
		check("esc")
	}
	s.Update(tea.WindowSizeMsg{Width: 20, Height: 3})
	s.await("Needs 40x12")
}

func TestActivityIsFollowedAndReadOnce(t *testing.T) {
	s := newStory(t, workflowContract(), started("a", ""))
	s.log("a", agent.Prompted, "Look at auth")
	s.log("a", agent.Output, strings.Repeat("noise\n", 1000)+"the end")
	s.await("prompt: Look at auth", "[995 lines left out]", "the end")

	// A second reading would find these bytes edited.
	file := gittest.Must(os.OpenFile(filepath.Join(s.logs, "a.jsonl"), os.O_WRONLY, 0))
	gittest.Must(file.WriteString("junk"))
	file.Close()
	s.add(&run.Used{Agent: "a"}, started("b", ""))
	s.log("a", agent.Command, "ls")
	s.await("prompt: Look at auth", "$ ls")
	s.lacks("junk")
	s.keys("j", "k")
	s.await("junk")

	for i := range maxEntries + 100 {
		s.log("a", agent.Command, fmt.Sprint("step ", i))
	}
	s.await("$ step 599")
	s.keys("enter", "g")
	s.await("Earlier entries: belay logs 0badcafe --agent a", "$ step 100")
}

func TestNothingIsDrawnWhileNothingChanges(t *testing.T) {
	s := newStory(t, workflowContract(), append(crowd(3), &run.Stopped{})...)
	s.View()
	s.Update(tickMsg(time.Now().Add(time.Hour)))
	if s.frame == "" {
		t.Error("a tick dropped the frame")
	}
}

func TestTwoThousandAgents(t *testing.T) {
	s := newStory(t, workflowContract(), crowd(2000)...)
	s.keys("G")
	s.await("2002/2002", "> agent-1999 ✓ done", "2000 agents: 2000 done", "tokens 200.0k")
}

func TestBrokenJournalEndsTheDashboard(t *testing.T) {
	s := newStory(t, workflowContract(), crowd(1)...)
	gittest.OK(t, s.journal.Truncate(storyID, journal.Head{Seq: 3, Hash: s.r.Events[2].Hash}))
	_, cmd := s.Update(tickMsg(time.Now()))
	gittest.Equal[tea.Msg](t, cmd(), tea.QuitMsg{})
	gittest.Equal(t, problem.KindOf(s.err), problem.Integrity)
}

// BenchmarkFrame is what new events cost with 2,000 agents: every row is rebuilt, and the screen drawn.
func BenchmarkFrame(b *testing.B) {
	s := newStory(b, workflowContract(), crowd(2000)...)
	for b.Loop() {
		s.rebuild()
		s.draw()
	}
}

func TestALineIsEditedAtTheCursor(t *testing.T) {
	s := newStory(t, workflowContract(), crowd(30)...)
	s.keys("/", "agent9")
	s.Update(tea.KeyPressMsg{Code: tea.KeyLeft})
	s.Update(tea.PasteMsg{Content: "-2"})
	s.await("> agent-29 ✓", "3/3")
	s.Update(tea.PasteMsg{Content: "\n\x1b"})
	gittest.Equal(t, s.list.filter, `agent-2 \x1b9`)
	s.keys("esc")
	gittest.Equal(t, s.list.filter, "")
}

func TestNoTabShowsASecret(t *testing.T) {
	const secret = "zq8secret41x"
	t.Setenv("SERVICE_TOKEN", secret)
	s := newStory(t, workflowContract(), &run.Phase{Title: secret}, &run.Noted{Text: "saw " + secret},
		started("finder", secret), answered("finder", `"found `+secret+`"`),
		started(secret, secret), &run.TurnEnded{Agent: secret, Outcome: run.Failure, Error: "said " + secret},
		&run.StepAdded{Step: plan.Step{ID: "fix", Goal: "remove " + secret}},
		&run.Returned{Result: []byte(`"returned ` + secret + `"`)}, &run.Stopped{Exit: problem.Blocked, Reason: secret})
	s.Update(tea.WindowSizeMsg{Width: 200, Height: 40})
	var seen strings.Builder
	s.keys("g")
	for range s.list.rows {
		for range tabs {
			s.keys("tab")
			s.lacks(secret)
			seen.WriteString(s.text())
		}
		s.keys("j")
	}
	for _, verb := range []string{"saw", "found", "said", "remove", "returned"} {
		if !strings.Contains(seen.String(), verb+" [redacted]") {
			t.Errorf("no tab has %q", verb+" [redacted]")
		}
	}
}

func TestTheBellRingsOnceWhenADetachedRunStops(t *testing.T) {
	s := newStory(t, workflowContract(), &run.Stopped{}, &run.Granted{}, &run.Started{})
	rings := func() bool {
		_, cmd := s.Update(tickMsg(time.Now()))
		batch, ok := cmd().(tea.BatchMsg)
		return ok && batch[1]() == tea.RawMsg{Msg: "\a"}
	}
	gittest.Equal(t, rings(), false)
	gittest.OK(t, s.lock.Unlock())
	gittest.Equal(t, rings(), true)
	gittest.Equal(t, rings(), false)
}

func TestAStepsTimeIncludesItsChecks(t *testing.T) {
	const minute = 60_000
	passed := func(millis int64, reused bool) run.CheckResult {
		return run.CheckResult{Command: "make test", Passed: true, Millis: millis, Reused: reused}
	}
	s := newStory(t, workflowContract(),
		&run.StepAdded{Step: plan.Step{ID: "fix"}},
		&run.Worked{Step: "fix", Snapshot: run.Snapshot{Files: []run.File{{Path: "a"}}}},
		&run.Checked{Step: "fix", Results: run.Results{passed(2*minute, false), passed(9*minute, true)}})
	s.await("1 attempt - 0 2m")
	s.add(&run.Combined{Step: "fix", Results: run.Results{passed(minute, false)}})
	s.await("1 attempt - 0 3m")
}
