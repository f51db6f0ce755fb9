package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"belay/internal/agent"
	"belay/internal/check"
	"belay/internal/cleanroom"
	"belay/internal/plan"
	"belay/internal/problem"
	"belay/internal/prompt"
	"belay/internal/run"
	"belay/internal/text"
	"belay/internal/workspace"
)

// work has the worker make or repair the step's change, and snapshots it.
func (s *stepRun) work(ctx context.Context, step run.Step) (err error) {
	s.read(func(r *run.Run) { err = s.admit(r, run.Worker, step.ID, step.ID) })
	if err != nil {
		return err
	}
	task, base, err := s.prepare(ctx, step)
	if err != nil {
		return err
	}
	if s.worker == nil {
		policy := s.tree.Policy
		policy.Network, policy.Env = step.Network, []string{"BELAY_BASE=HEAD"}
		if err := s.env.Confiner().Prepare(policy); err != nil {
			return err
		}
		s.worker, err = s.converseAs(ctx, run.Worker, agent.Spec{
			Sandbox: policy, Model: step.WorkerModel, Resume: step.Thread.ID,
			Prewalk: s.c.Prewalks(step.Step), Integrations: step.Integrations,
		}, s.tree.SetUp())
		if err != nil {
			return err
		}
	}
	var handoff *agent.Handoff
	if s.c.Prewalks(step.Step) && !step.Thread.HandedOff && len(step.Attempts) == 0 {
		handoff = &agent.Handoff{Executor: step.WorkerModel, Nudges: s.c.Prewalk.Nudges}
		if handoff.Edited, err = s.tree.Touched(ctx); err != nil {
			return err
		}
	}
	err = s.operate(ctx, job{
		agent: step.ID, step: step.ID, attempt: step.NextAttempt(), role: run.Worker, talk: s.worker,
		turn: func(again bool) agent.Turn {
			s.room.Warm(ctx, base)
			task.Intro = !s.worker.known || step.Thread.Outdated || len(step.Attempts) == 0
			task.Interrupted = task.Interrupted || again
			s.read(func(r *run.Run) { task.Note = r.Step(step.ID).Note })
			return s.workerTurn(step.ID, prompt.Work(task), handoff)
		},
		finish: func(ctx context.Context, answer string) ([]run.Body, error) {
			worked, err := s.snapshot(ctx, step, base, answer)
			if err != nil {
				return nil, err
			}
			return []run.Body{worked}, nil
		},
	})
	if errors.Is(err, agent.ErrNoHandoff) {
		return s.record(&run.Failed{Step: step.ID, Attempt: step.NextAttempt(), Why: err.Error()})
	}
	if err != nil {
		return err // releasing the worktree saves what is claimed
	}
	return s.tree.Unclaim()
}

// workerTurn picks the model: the frontier one until a prewalk hands off, and
// again for the last repair where the plan says so.
func (s *stepRun) workerTurn(id, request string, handoff *agent.Handoff) agent.Turn {
	step, _ := s.step(id)
	turn := agent.Turn{Prompt: request, Model: step.WorkerModel}
	switch {
	case handoff != nil && !step.Thread.HandedOff:
		turn.Model, turn.Handoff = s.c.Prewalk.Planner, handoff
	case s.c.Prewalks(step.Step) && s.c.Prewalk.Escalate && len(step.Attempts) > 0 && step.Left(s.c.Budget) == 1:
		turn.Model = s.c.Prewalk.Planner
	}
	return turn
}

func (d *driver) partialRef(step run.Step) (ref string) {
	d.read(func(r *run.Run) { ref = r.PartialRef(step) })
	return ref
}

// prepare puts the step's work so far in a claimed worktree, and words the task.
func (s *stepRun) prepare(ctx context.Context, step run.Step) (task prompt.Task, base string, err error) {
	task = s.task(step)
	base, files, err := s.startingPoint(ctx, step, &task)
	if err != nil {
		return task, "", err
	}
	if s.tree == nil {
		if s.tree, err = s.env.Acquire(ctx, workspace.Work); err != nil {
			return task, "", err
		}
	}
	if last := step.Last(); last != nil && s.holds == last.Commit && base == last.Base {
		// The worker's build output stays, which makes its repair quicker.
		err = s.tree.Restore(ctx, last.Tree, run.AsidePaths(last.SetAside))
	} else {
		// The worker's sandbox is for the files as they were. Its thread is resumed in a new one.
		s.worker.close()
		s.worker = nil
		// If the step's own edits make setup fail, that is the worker's to mend.
		err = s.tree.Provision(ctx, cleanroom.Target{
			Who: step.ID, Head: base, Files: files, Network: step.Network, Lenient: files != "" || base != s.c.Base, ByHand: s.c.Backend.Name == run.Manual,
		})
	}
	s.tree.Disturb()
	if s.holds = ""; err != nil {
		return task, "", err
	}
	if err := missingProgram(step.ID, step.Checks, s.tree.MissingPrograms); err != nil {
		return task, "", localError{err.Then("belay plan edit "+s.id, "belay resume "+s.id)}
	}
	if files == "" {
		if err := s.missingScript(step); err != nil {
			return task, "", localError{err.Then("belay plan edit "+s.id, "belay resume "+s.id)}
		}
	}
	return task, base, s.tree.Claim(s.partialRef(step))
}

// startingPoint is the unfinished work of an interrupted attempt, or else the
// last attempt moved onto the tip, or else the tip itself.
func (s *stepRun) startingPoint(ctx context.Context, step run.Step, task *prompt.Task) (base, files string, err error) {
	if step.Thread.ID != "" || step.Assignment.State != run.Unassigned || s.hasWorked(step.ID) {
		partial, err := s.branchAt(ctx, s.partialRef(step))
		if err != nil {
			return "", "", err
		}
		if partial != "" {
			task.Interrupted = true
			base, err = s.Repo.Resolve(ctx, partial+"^")
			return base, partial, err
		}
	}
	last, tip := step.Last(), s.tip()
	switch {
	case last == nil:
		return tip, "", nil
	case last.Base == tip:
		return tip, last.Commit, nil
	}
	merged, err := s.Repo.Merge(ctx, last.Base, tip, last.Commit)
	task.Rebased, task.Conflicts = true, merged.Conflicts
	return tip, merged.Tree, err
}

func (d *driver) hasWorked(id string) (has bool) {
	d.read(func(r *run.Run) { has = r.Agent(id) != nil })
	return has
}

func (d *driver) task(step run.Step) prompt.Task {
	task := prompt.Task{Step: step.Step, Last: step.Last(), Note: step.Note, Suffix: d.c.Suffix}
	if task.Last != nil {
		task.SetAside = task.Last.SetAside
	}
	d.read(func(r *run.Run) {
		task.Goal, task.Earlier = widerGoal(r, step), landed(r, step.Needs)
		task.Step.Done = r.DoneFor(&step)
	})
	return task
}

// widerGoal is the plan's goal, if that says more than the step's.
func widerGoal(r *run.Run, step run.Step) string {
	if goal := r.Contract.Plan.Goal; goal != step.Goal && r.Contract.Workflow == nil {
		return goal
	}
	return ""
}

// landed says what gated steps did.
func landed(r *run.Run, ids []string) []prompt.Landed {
	var all []prompt.Landed
	for _, id := range ids {
		if step := r.Step(id); step.Gate != nil {
			a := step.Last()
			summary := cmp.Or(step.Account(), a.Reviewed.Verdict.Summary)
			all = append(all, prompt.Landed{ID: id, Summary: text.Clip(summary, 600), Files: a.Paths()})
		}
	}
	return all
}

// missingProgram refuses checks that could never pass.
func missingProgram(step string, checks []plan.Check, missingFrom func(command string) []string) *problem.Error {
	for _, c := range checks {
		if missing := missingFrom(c.Run); len(missing) > 0 {
			return problem.New(problem.Usage, "the check %q of step %q needs %s, which is not on PATH",
				text.Clip(c.Run, 120), step, text.List(slices.Compact(missing), 5))
		}
	}
	return nil
}

// missingScript refuses a step whose first check runs a script that is absent, and that the step may not add.
func (s *stepRun) missingScript(step run.Step) *problem.Error {
	if len(step.Checks) == 0 {
		return nil
	}
	script := check.AbsentScript(step.Checks[0].Run, s.tree.Dir)
	if script == "" || plan.NewScope(step.Step, s.everyCheck(), s.c.Protected).Refuses(script, false) == "" {
		return nil
	}
	return problem.New(problem.Usage, "the check of step %q runs %s, which is not in the commit that it starts from. "+
		"If that is yours, commit it or use --dirty, in a new run; if the worker is to write it, name it in the scope", step.ID, script)
}
