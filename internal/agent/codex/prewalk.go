package codex

import (
	"cmp"
	"context"
	_ "embed"
	"errors"

	"belay/internal/agent"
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
func (t *thread) prewalk(ctx context.Context, turn agent.Turn) (string, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	w := &walk{thread: t, probe: editProbe{dir: t.dir, edited: turn.Handoff.Edited}, asked: make(chan struct{}, 1)}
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
		_, err := t.run(ctx, &leg{prompt: prompt, model: turn.Model, watch: w.watch}, turn.Observe)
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
	return t.run(ctx, &leg{prompt: []string{executePrompt}, model: executor, schema: turn.Schema}, turn.Observe)
}

// walk follows the planner. Its changing fields are guarded by conn.mu.
type walk struct {
	thread *thread
	probe  editProbe
	asked  chan struct{}

	listed  bool // there is a to-do list
	edited  bool // and an edit has followed it
	between bool // the last step's results are in the history, and no tool has started since

	// Counts of looks at the worktree.
	requested, seen, atLastStep int
}

func (w *walk) watch(e event) {
	switch {
	case e.method == "turn/started", e.method == "item/started" && isTool(e.Item):
		w.between = false
	case e.method == "thread/tokenUsage/updated":
		w.between = true
		if !w.edited && w.requested == w.atLastStep {
			w.ask() // Codex does not report a command that fails at once on the sandbox's limits
		}
		w.atLastStep = w.requested
	case e.method == "turn/plan/updated":
		w.between = false
		w.listed = w.listed || len(e.Plan) > 0
	case e.method == "item/completed" && e.Item.Type == "fileChange" && e.Item.Status == "completed":
		w.edited = w.listed
	case e.method == "item/completed" && e.Item.Type == "commandExecution":
		w.ask() // ahead of the step's end, to be in time for it
	}
	w.stopIfDue()
}

// stopIfDue interrupts only between steps. Any sooner, Codex would record the
// edit that it has applied as aborted, and drop the rest of the step.
func (w *walk) stopIfDue() {
	if t := w.thread; w.edited && w.between {
		t.members[0].interrupt()
	}
}

func (w *walk) ask() {
	w.requested++
	select {
	case w.asked <- struct{}{}:
	default:
	}
}

// look finds edits that are not patches, away from the reader since it runs git.
func (w *walk) look(ctx context.Context) error {
	t := w.thread
	for {
		select {
		case <-w.asked:
		case <-ctx.Done():
			return nil
		}
		var requested int
		var listed bool
		t.locked(func() { requested, listed = w.requested, w.listed })
		edited, err := w.probe.look(ctx, listed)
		if err != nil {
			return err
		}
		t.locked(func() {
			w.seen = requested
			if edited && !w.edited {
				w.edited = true
				w.stopIfDue()
			}
		})
		t.wakeUp()
	}
}
