package tui

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/gofrs/flock"

	"belay/internal/agent"
	"belay/internal/config"
	"belay/internal/engine"
	"belay/internal/git/gittest"
	"belay/internal/journal"
	"belay/internal/plan"
	"belay/internal/run"
)

// TestMain is also the detached driver that the resume and retry keys start.
func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == engine.DriveCommand {
		e := gittest.Must(engine.Open(context.Background(), "."))
		_ = e.TakeOver(context.Background(), os.Args[2]) // the journal has how it ended
		e.Close()
		return
	}
	gittest.Isolate()
	m.Run()
}

// screen is a dashboard with no terminal.
type screen struct {
	*model
	t testing.TB
}

func open(t testing.TB, e *engine.Engine, r *run.Run) screen {
	s := screen{newModel(t.Context(), e, r), t}
	t.Cleanup(s.close)
	return s
}

// keys presses each named key, and types any other word.
func (s screen) keys(words ...string) {
	named := map[string]rune{"enter": tea.KeyEnter, "esc": tea.KeyEscape, "tab": tea.KeyTab, "backspace": tea.KeyBackspace, "pgdown": tea.KeyPgDown}
	for _, word := range words {
		if code, ok := named[word]; ok {
			s.Update(tea.KeyPressMsg{Code: code})
			s.View()
			continue
		}
		for _, r := range word {
			s.Update(tea.KeyPressMsg{Code: r, Text: string(r)})
			s.View()
		}
	}
}

func (s screen) text() string { return ansi.Strip(s.View().Content) }

// shows looks for text, whatever the spacing.
func (s screen) shows(want string) bool {
	return strings.Contains(strings.Join(strings.Fields(s.text()), " "), want)
}

// await passes messages on, as the program would, until the screen shows
// each text at once, and no action is under way unless it waits for an answer.
func (s screen) await(wanted ...string) {
	s.t.Helper()
	deadline := time.After(time.Minute)
	for i := 0; i < len(wanted); {
		if s.shows(wanted[i]) && (s.busy == "" || s.dialog != nil) {
			i++
			continue
		}
		select {
		case msg := <-s.inbox:
			s.Update(msg)
		case <-s.logReader.pageGrew:
			s.Update(pageGrewMsg{})
		case now := <-time.After(10 * time.Millisecond):
			s.Update(tickMsg(now))
		case <-deadline:
			s.t.Fatalf("no %q on the screen:\n%s", wanted[i], s.text())
		}
		i = 0
	}
}

func (s screen) lacks(unwanted string) {
	s.t.Helper()
	if s.shows(unwanted) {
		s.t.Errorf("%q is on the screen:\n%s", unwanted, s.text())
	}
}

// story is a run whose journal and logs a test writes, holding its lock as a driver would.
type story struct {
	screen
	journal *journal.Journal
	head    journal.Head
	logs    string
	lock    *flock.Flock
}

const storyID = "0badcafe"

func workflowContract() run.Contract {
	return run.Contract{
		Plan: plan.Plan{Goal: "Audit it"}, Workflow: &run.Workflow{Name: "audit"},
		Budget: run.Budget{Ops: 4000, Repairs: 1, Millis: time.Hour.Milliseconds()},
	}
}

func newStory(t testing.TB, c run.Contract, bodies ...run.Body) *story {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	repo := gittest.New(t, "")
	state := filepath.Join(repo.CommonDir, "belay")
	s := &story{journal: gittest.Must(journal.Open(state)), logs: filepath.Join(state, "logs", storyID), lock: flock.New(filepath.Join(state, "locks", storyID))}
	gittest.OK(t, os.MkdirAll(s.logs, 0o700))
	gittest.OK(t, os.MkdirAll(filepath.Join(state, "locks"), 0o700))
	gittest.OK(t, s.lock.Lock())
	first := []run.Body{&run.Created{Contract: c, Digest: c.Digest()}, &run.Approved{Digest: c.Digest()}, &run.Started{}}
	records := gittest.Must(s.journal.Create(storyID, run.Encode(append(first, bodies...)...)...))
	s.head = records[len(records)-1].Head()
	e, r := gittest.Must(engine.Open(t.Context(), repo.Root)), run.New(storyID)
	t.Cleanup(func() { e.Close(); s.journal.Close(); s.lock.Close() })
	gittest.OK(t, e.Refresh(r))
	s.screen = open(t, e, r)
	return s
}

func (s *story) add(bodies ...run.Body) {
	records := gittest.Must(s.journal.Update(storyID, s.head, false, func([]journal.Record) ([]journal.Entry, error) { return run.Encode(bodies...), nil }))
	s.head = records[len(records)-1].Head()
	s.Update(tickMsg(time.Now()))
}

func (s *story) log(id string, kind agent.ActivityKind, texts ...string) {
	file := gittest.Must(os.OpenFile(filepath.Join(s.logs, id+".jsonl"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600))
	defer file.Close()
	for _, text := range texts {
		gittest.OK(s.t, json.NewEncoder(file).Encode(run.LogEntry{Time: time.Now(), Kind: kind, Text: text}))
	}
}

func started(id, phase string) *run.TurnStarted {
	return &run.TurnStarted{Agent: id, Key: id, Phase: phase, Role: run.Reader, Model: config.Model{Name: "big"}, Log: id + ".jsonl"}
}

func answered(id, result string) *run.TurnEnded {
	return &run.TurnEnded{Agent: id, Outcome: run.Answer, Result: json.RawMessage(result)}
}

// crowd is n finished agents of one phase.
func crowd(n int) (bodies []run.Body) {
	for i := range n {
		id := fmt.Sprint("agent-", i)
		bodies = append(bodies, started(id, "find"), &run.Used{Agent: id, Model: "big", Tokens: agent.Tokens{Input: 100}}, answered(id, `"fine"`))
	}
	return bodies
}
