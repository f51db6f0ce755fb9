package attempt

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"belay/internal/agent"
	"belay/internal/check"
	"belay/internal/cleanroom"
	"belay/internal/git"
	"belay/internal/plan"
	"belay/internal/problem"
	"belay/internal/prompt"
	"belay/internal/run"
	"belay/internal/workspace"
)

// work is an attempt whose worktree is prepared. It can take several turns, if some cannot run.
type work struct {
	ref       string // identifies the attempt
	base      git.Hash
	resumed   bool // the worktree began with an interrupted turn's edits
	lost      bool // a turn was interrupted, and none of its edits could be found
	rebased   bool // the last attempt was moved onto a newer tip
	conflicts []string
	patched   []string                            // the files that the worker wrote with its own tool
	edited    func(context.Context) (bool, error) // for a prewalk
}

// UnrunnableError is a step whose checks could never pass, as one needs a missing program or script.
type UnrunnableError struct{ Cause error }

func (e *UnrunnableError) Error() string { return e.Cause.Error() }
func (e *UnrunnableError) Unwrap() error { return e.Cause }

// work has the worker make or repair the step's change, and snapshots it.
func (s *session) work(ctx context.Context, req Work, report Reporter) (result Result, err error) {
	w, err := s.prepare(ctx, req.Change, false)
	if err != nil {
		return result, err
	}
	if err := s.openWorker(ctx, req); err != nil {
		return result, err
	}
	turn := agent.Turn{Model: req.Model, Schema: prompt.EndingSchema()}
	if req.Handoff != nil {
		if w.edited == nil {
			if w.edited, err = s.tree.Pooled.Touched(ctx); err != nil {
				return result, err
			}
		}
		turn.Handoff = &agent.Handoff{Executor: req.Handoff.Executor, Nudges: req.Handoff.Nudges, Edited: w.edited, Listed: req.Handoff.Listed && s.worker.hasHistory}
	}
	s.room.Warm(s.background, w.base)
	task := w.describe(req.Change.Task)
	task.Intro = task.Intro || !s.worker.hasHistory
	if task.Intro {
		if task.Documents, err = s.withoutCommittedText(ctx, task.Documents); err != nil {
			return result, err
		}
	}
	turn.Prompt = prompt.Work(task)
	if task.Last != nil || len(task.Documents) > 0 {
		turn.Prompt = s.worker.redactPrompt(turn.Prompt)
	}
	result.Turn, err = s.worker.runTurn(ctx, exchange{agent: s.step, role: run.Worker, turn: turn, finish: func(ctx context.Context, answer string) (err error) {
		ending := prompt.ReadEnding(answer, s.shared.redactor.String)
		ending.Report.Title = cmp.Or(ending.Report.Title, s.terms.Agents.Titles[s.step])
		if result.Snapshot, err = s.snapshot(ctx, req.Change, w.base, ending.Summary, ending.Report); err == nil {
			result.Snapshot.Restarted, result.Question = w.lost, ending.Question
		}
		return err
	}}, func(p Progress) error {
		w.patched = append(w.patched, p.Activity.Paths...)
		return report(p)
	})
	if result.Question != nil {
		s.inTree = "" // The answer may grant the network, so the next turn needs a new sandbox.
	}
	return result, err
}

// describe adds to a task what was found when its worktree was prepared.
func (w *work) describe(task prompt.Task) prompt.Task {
	task.Interrupted, task.Rebased, task.Conflicts = task.Interrupted || w.resumed, w.rebased, w.conflicts
	task.Lost = w.lost
	return task
}

func (s *session) openWorker(ctx context.Context, req Work) (err error) {
	if step := req.Change.Task.Step; s.worker == nil {
		policy := s.tree.Policy
		policy.Network, policy.Env = step.Network, []string{"BELAY_BASE=HEAD"}
		if err := s.shared.env.Confiner().Prepare(policy); err != nil {
			return err
		}
		spec := agent.Spec{Sandbox: policy, Model: req.Model, Resume: req.Thread, Prewalk: req.Prewalk, Integrations: step.Integrations}
		if s.worker, err = s.local.newConversation(ctx, s.shared, req.Backend, run.Worker, spec, s.tree.SetUp()); err != nil {
			return err
		}
	}
	if req.Forget {
		s.worker.close()
		s.worker.spec.Resume = ""
	}
	return s.worker.open(ctx)
}

// prepare puts the step's work so far in a worktree that is claimed for it, unless an earlier turn of this attempt has.
func (s *session) prepare(ctx context.Context, c Change, byHand bool) (_ *work, err error) {
	if s.working != nil && s.working.ref == c.Ref {
		return s.working, nil
	}
	w, files, err := s.startingPoint(ctx, c)
	if err != nil {
		return nil, err
	}
	if s.tree == nil {
		if s.tree, err = s.shared.env.Acquire(ctx, workspace.Work); err != nil {
			return nil, err
		}
	}
	last, inTree := c.Task.Last, s.inTree
	s.inTree = ""
	if last != nil && inTree == last.Commit && w.base == last.Base {
		// The worker's build output stays, which makes its repair quicker.
		err = s.tree.Pooled.Restore(ctx, last.Tree, run.AsidePaths(last.SetAside))
	} else {
		// The worker's sandbox is for the files as they were. Its thread is resumed in a new one.
		s.worker.close()
		s.worker = nil
		// If edits make setup fail, that is the worker's to mend.
		err = s.tree.Provision(ctx, cleanroom.Target{
			Who: s.step, Head: w.base, Files: files, Network: c.Task.Step.Network, ByHand: byHand,
			Lenient: files != "" || w.base != s.terms.Room.Base,
		})
	}
	s.tree.Pooled.Disturb()
	if err != nil {
		return nil, err
	}
	if err := s.vetChecks(c.Task.Step, files == ""); err != nil {
		return nil, &UnrunnableError{err}
	}
	s.working = w
	return w, s.tree.Pooled.Claim(c.PartialRef)
}

// startingPoint finds the files to go on from: the unfinished work of an
// interrupted turn, or else the last attempt moved onto the tip, or else none.
func (s *session) startingPoint(ctx context.Context, c Change) (w *work, files git.Hash, err error) {
	w = &work{ref: c.Ref, base: c.Tip}
	if c.Begun {
		if files, err = s.repo.Lookup(ctx, c.PartialRef); err != nil {
			return nil, "", err
		}
	}
	w.lost = c.Uncaptured && files == ""
	switch last := c.Task.Last; {
	case files != "":
		w.resumed = true
		w.base, err = s.repo.Resolve(ctx, string(files)+"^")
	case last == nil:
	case last.Base == c.Tip:
		files = last.Commit
	default:
		var merged git.MergeResult
		merged, err = s.repo.Merge(ctx, last.Base, c.Tip, last.Commit)
		files, w.rebased, w.conflicts = merged.Tree, true, merged.Conflicts
	}
	if err != nil {
		return nil, "", fmt.Errorf("cannot find the work of step %q so far: %w", s.step, err)
	}
	return w, files, nil
}

// vetChecks refuses a check that needs a missing program. With fresh files, it also
// refuses a first check that runs a script which is absent, and which the step may not add.
func (s *session) vetChecks(step plan.Step, fresh bool) error {
	if err := check.RequirePrograms(step.ID, step.Checks, s.tree.MissingPrograms); err != nil || !fresh || len(step.Checks) == 0 {
		return err
	}
	script := check.AbsentScript(step.Checks[0].Run, s.tree.Pooled.Dir)
	if script == "" || s.scope(step).Refuses(script, false) == "" {
		return nil
	}
	return problem.New(problem.Usage, "the check of step %q runs %s, which is not in the commit that it starts from. "+
		"If that is yours, commit it or use --dirty, in a new run; if the worker is to write it, name it in the scope", step.ID, script)
}

// assign reserves a worktree for a person, until they submit it.
func (s *session) assign(ctx context.Context, c Change) (Result, error) {
	w, err := s.prepare(ctx, c, true)
	if err != nil {
		return Result{}, err
	}
	task := w.describe(c.Task)
	task.Intro, task.Interrupted = true, false
	if task.Documents, err = s.withoutCommittedText(ctx, task.Documents); err != nil {
		return Result{}, err
	}
	return Result{Assigned: &run.Assigned{Base: w.base, Dir: s.tree.Pooled.Dir, Task: prompt.Work(task)}}, s.tree.Pooled.Pin()
}

func (s *session) collect(ctx context.Context, req Collect) (result Result, err error) {
	if s.tree != nil {
		s.tree.Release()
	}
	s.tree, s.working = nil, nil
	base := req.Base
	switch pinned, err := s.local.machine.Pool.Reopen(ctx, req.Change.PartialRef); {
	case err == nil:
		s.tree = s.shared.env.Adopt(pinned)
	case errors.Is(err, workspace.ErrNotPinned): // It was cleaned away, which saved its work first.
		w, err := s.prepare(ctx, req.Change, true)
		if err != nil {
			return result, err
		}
		base = w.base
	default:
		return result, err
	}
	result.Snapshot, err = s.snapshot(ctx, req.Change, base, "", run.WorkerReport{})
	return result, err
}
