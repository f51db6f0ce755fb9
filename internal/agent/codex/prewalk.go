package codex

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"strings"
	"time"

	"belay/internal/agent"
	"belay/internal/agent/execserver"
)

var (
	//go:embed prompts/plan.md
	planPrompt string
	//go:embed prompts/nudge.md
	nudgePrompt string
	//go:embed prompts/execute.md
	executePrompt string
)

// prewalk lets the planner work until its first edit after a to-do list, and
// then has the executor go on with the same history.
func (t *thread) prewalk(ctx context.Context, process *execserver.Process, turn agent.Turn) (string, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	w := &plannerWatch{thread: t, probe: editProbe{dir: t.spec.Sandbox.Dir, edited: turn.Handoff.Edited}, asked: make(chan struct{}, 1), looked: make(chan struct{}, 1)}
	w.listed = turn.Handoff.Listed
	process.OnCommandEnd(func() { w.awaitLook(ctx) })
	looking := make(chan struct{})
	go func() {
		defer close(looking)
		cancel(w.look(ctx))
	}()
	defer func() {
		cancel(nil)
		<-looking
	}()

	prompt := []string{turn.Prompt, planPrompt}
	for nudges := 0; ; nudges++ {
		// The planner has no schema: its answer is never the result.
		_, err := t.run(ctx, &codexTurn{prompt: prompt, model: turn.Model, watch: w.watch}, turn.Observe)
		if err != nil && !errors.Is(err, errInterrupted) {
			return "", err
		}
		var edited bool
		if err := t.await(ctx, turn.Observe, func() bool { edited = w.edited; return w.edited || w.seen == w.requested }); err != nil {
			return "", err
		}
		if edited { // also when the turn ended before the interrupt landed
			break
		}
		if err != nil || nudges >= turn.Handoff.Nudges {
			return "", cmp.Or(err, agent.ErrNoHandoff)
		}
		prompt = []string{nudgePrompt}
	}
	executor := turn.Handoff.Executor
	turn.Observe(agent.Activity{Kind: agent.HandedOff, Model: executor.Name})
	return t.run(ctx, &codexTurn{prompt: []string{executePrompt}, model: executor, schema: turn.Schema}, turn.Observe)
}

// plannerWatch follows the planner. Its changing fields are guarded by conn.mu.
type plannerWatch struct {
	thread *thread
	probe  editProbe
	asked  chan struct{} // a look at the worktree has been requested
	looked chan struct{} // and one has ended

	listed  bool // there is a to-do list
	edited  bool // and an edit has followed it
	between bool // the last step's results are in the history, and no tool has started since

	// Counts of looks at the worktree.
	requested, seen, atLastStep int
}

func (w *plannerWatch) watch(e event) {
	switch {
	case e.method == "turn/started", e.method == "item/started" && isTool(e.Item),
		e.method == "rawResponseItem/completed" && strings.HasSuffix(e.Item.Type, "_call"):
		w.between = false
	case e.method == "thread/tokenUsage/updated":
		w.between = true
		w.stopIfDue()
		if !w.edited && w.requested == w.atLastStep {
			w.requestLook() // A command that still runs may have made an edit.
		}
		w.atLastStep = w.requested
	case e.method == "turn/plan/updated":
		w.between = false
		w.listed = w.listed || len(e.Plan) > 0
	case e.method == "item/completed" && e.Item.Type == "fileChange" && e.Item.Status == "completed":
		w.edited = w.listed
	}
}

// stopIfDue interrupts only between steps. Any sooner, Codex would record the
// edit that it has applied as aborted, and drop the rest of the step.
func (w *plannerWatch) stopIfDue() {
	if t := w.thread; w.edited && w.between {
		t.members[0].interrupt()
	}
}

const (
	lookLimit = time.Second            // how long a command's end is held back for a look at the worktree
	lateGrace = 500 * time.Millisecond // for a quick model to begin its next step
)

// awaitLook runs when a command has ended, before Codex hears of it. So an edit
// by that command is known by the end of its step, just as a patch is.
func (w *plannerWatch) awaitLook(ctx context.Context) {
	var wanted int
	w.thread.locked(func() {
		if !w.edited {
			w.requestLook()
			wanted = w.requested
		}
	})
	limit := time.After(lookLimit)
	for {
		var seen int
		w.thread.locked(func() { seen = w.seen })
		if seen >= wanted {
			return
		}
		select {
		case <-w.looked:
		case <-limit:
			return
		case <-ctx.Done():
			return
		}
	}
}

// stopLate is for an edit that was found after its step had ended. The next
// request is out by then, and an interrupt might cross with its tool call. So a
// step that begins soon may finish, and only a model still thinking is cut off.
func (w *plannerWatch) stopLate() {
	t, planning := w.thread, w.thread.current
	time.AfterFunc(lateGrace, func() {
		t.locked(func() {
			if t.current == planning {
				w.stopIfDue()
			}
		})
	})
}

func (w *plannerWatch) requestLook() {
	w.requested++
	signal(w.asked)
}

// look finds edits that are not patches, away from the reader since it runs git.
func (w *plannerWatch) look(ctx context.Context) error {
	t := w.thread
	for {
		select {
		case <-w.asked:
		case <-ctx.Done():
			return nil
		}
		var requested int
		t.locked(func() { requested = w.requested })
		edited, err := w.probe.look(ctx, func() (listed bool) {
			t.locked(func() { listed = w.listed })
			return listed
		})
		if err != nil {
			return err
		}
		t.locked(func() {
			w.seen = requested
			if edited && !w.edited {
				w.edited = true
				if w.between {
					w.stopLate()
				}
			}
		})
		signal(w.looked)
		t.wakeUp()
	}
}
