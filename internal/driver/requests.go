package driver

import (
	"cmp"
	"slices"

	"belay/internal/attempt"
	"belay/internal/cleanroom"
	"belay/internal/prompt"
	"belay/internal/run"
	"belay/internal/text"
)

// The functions here turn a run's state into an executor's requests. Each is given a copy of the step.

func changeRequest(r *run.Run, step run.Step) attempt.Change {
	task := prompt.Task{
		Intro: step.Thread.Outdated || len(step.Attempts) == 0, Goal: widerGoal(r, step), Step: step.Step,
		Earlier: landed(r, step.Needs), Last: step.Last(), Answered: step.StoppedToAsk(),
		OldNotes: slices.Concat(r.Planning.Notes, step.OldNotes), Note: step.Note, Suffix: r.Contract.Suffix,
	}
	task.Step.Done = r.DoneFor(&step)
	if task.Last != nil {
		task.SetAside = task.Last.SetAside
	}
	return attempt.Change{
		Task: task, Tip: r.Tip(), Ref: r.AttemptRef(step), PartialRef: r.PartialRef(step),
		Begun: step.Thread.ID != "" || step.Assignment.State != run.Unassigned || r.Agent(step.ID) != nil,
	}
}

// workRequest also picks the model: the frontier one until a prewalk hands off,
// and again for the last repair where the settings say so.
func workRequest(r *run.Run, step run.Step) attempt.Work {
	c := r.Contract
	work := attempt.Work{
		Change: changeRequest(r, step), Backend: c.BackendFor(run.Worker), Model: step.WorkerModel,
		Prewalk: c.Prewalks(step.Step), Thread: step.Thread.ID,
	}
	switch {
	case !work.Prewalk:
	case len(step.Attempts) == 0 && !step.Thread.HandedOff:
		work.Model, work.Handoff = c.Prewalk.Planner, &attempt.Handoff{Executor: step.WorkerModel, Nudges: c.Prewalk.Nudges}
	case len(step.Attempts) > 0 && c.Prewalk.Escalate && step.Left(c.Budget) == 1:
		work.Model = c.Prewalk.Planner
	}
	return work
}

func reviewRequest(r *run.Run, step run.Step) attempt.Review {
	a := step.Last()
	c := prompt.Case{
		Goal: step.Goal, Context: widerGoal(r, step), Criteria: r.Criteria(&step),
		Attempt: *a, SetAside: step.SetAside(), Suffix: r.Contract.Suffix,
	}
	for _, earlier := range step.Attempts[:len(step.Attempts)-1] {
		if earlier.Reviewed != nil {
			c.Earlier = append(c.Earlier, earlier.Reviewed.Verdict.Findings...)
		}
		if earlier.Answered != nil && !earlier.Answered.Approve {
			c.Note = earlier.Answered.Note
		}
	}
	if step.ID == run.FinalID {
		c.Source, c.Landed = r.Contract.Source, landed(r, r.Plan().IDs())
	}
	return attempt.Review{
		On:   cleanroom.Subject{Commit: a.Commit, Tree: a.Tree, Base: a.Base, Network: setupNeedsNetwork(r, step.ID)},
		Step: step.Step, Case: c, Backend: r.Contract.BackendFor(run.Reviewer), Model: r.Contract.Models.Reviewer, PersonObjected: step.PersonObjected(),
	}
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
			summary := cmp.Or(step.WorkerSummary(), a.Reviewed.Verdict.Summary)
			all = append(all, prompt.Landed{ID: id, Summary: text.Clip(summary, 600), Files: a.Paths()})
		}
	}
	return all
}
