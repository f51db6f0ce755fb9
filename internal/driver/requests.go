package driver

import (
	"slices"

	"belay/internal/attempt"
	"belay/internal/cleanroom"
	"belay/internal/plan"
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
	agents := r.Contract.Agents
	task.Documents, task.PlanNotes, task.Rules = r.Contract.Documents(), agents.Notes, agents.RulesForStep(step.Step)
	// A prompt has room for only so many, so those on the step's own files come first.
	for _, inScope := range []bool{true, false} {
		task.Advisories = append(task.Advisories, slices.DeleteFunc(r.Advisories(), func(a run.Advisory) bool {
			return plan.Match(step.Scope, a.Path) != inScope
		})...)
	}
	task.Step.Done = r.DoneFor(&step)
	if task.Last != nil {
		task.SetAside = task.Last.SetAside
	}
	return attempt.Change{
		Task: task, Tip: r.Tip(), Ref: r.AttemptRef(step), PartialRef: r.PartialRef(step),
		Begun:      step.Thread.ID != "" || step.Assignment.State != run.Unassigned || r.Agent(step.ID) != nil,
		Uncaptured: step.HasUncapturedTurn(),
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
		work.Model, work.Handoff = c.Prewalk.Planner, &attempt.Handoff{Executor: step.WorkerModel, Nudges: c.Prewalk.Nudges, Listed: step.Thread.Listed}
	case len(step.Attempts) > 0 && c.Prewalk.Escalate && step.Left(c.Budget) == 1:
		work.Model = c.Prewalk.Planner
	}
	return work
}

// reviewRequest is for the reviewer at index in Contract.Judges.
func reviewRequest(r *run.Run, step run.Step, index int) attempt.Review {
	a, id, judge := step.Last(), run.JudgeID(step.ID, index), r.Contract.Judges()[index]
	c := prompt.Case{
		Goal: step.Goal, Context: widerGoal(r, step), Scope: step.Scope, Documents: r.Contract.Documents(), Criteria: r.Criteria(&step),
		Attempt: *a, SetAside: step.SetAside(), Notes: slices.Concat(r.Planning.Notes, step.Notes()), Suffix: r.Contract.Suffix,
	}
	for _, earlier := range step.Attempts[:len(step.Attempts)-1] {
		if earlier.Reviewed != nil {
			c.Earlier = append(c.Earlier, earlier.Reviewed.Verdict.Findings...)
		}
	}
	if step.ID == run.FinalID {
		c.Landed, c.Advisories, c.Notes = landed(r, r.Plan().IDs()), r.Advisories(), allNotes(r)
	}
	if reviewer := r.Agent(id); reviewer != nil && reviewer.Note != "" {
		c.Notes = append(c.Notes, reviewer.Note)
	}
	return attempt.Review{
		Agent: id, On: cleanroom.Subject{Commit: a.Commit, Tree: a.Tree, Base: a.Base, Network: setupNeedsNetwork(r, step.ID)},
		Step: step.Step, Case: c, Backend: judge.Backend.Name, Model: judge.Model, PersonObjected: step.PersonObjected(),
	}
}

// allNotes lists every note and answer that the person has given, for those who judge or plan the whole.
func allNotes(r *run.Run) []string {
	notes := slices.Clone(r.Planning.Notes)
	for _, s := range r.AllSteps() {
		for _, note := range s.Notes() {
			notes = append(notes, "On step "+s.ID+": "+note)
		}
	}
	return notes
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
			all = append(all, prompt.Landed{ID: id, Summary: text.Clip(step.ChangeDescription(), 1200), Files: a.Paths(), Caveats: a.Report.Caveats})
		}
	}
	return all
}
