package inspect

import (
	"belay/internal/run"
)

// Status is a run's public form, and what a person can do about it.
type Status struct {
	run.Status
	Actions []Offer `json:"actions"`
}

// Status gives what belay status --json prints.
func (v *View) Status() Status {
	exact := v.run.Status()
	if c := v.currentConflict(); c != nil {
		exact.Reason, exact.Next = c.Reason(), append([]string{c.Next}, exact.Next...)
	}
	s := redacted(v, Status{Status: exact, Actions: offers(v.run)})
	s.Branch = exact.Branch // Scripts pass it to git, which shows it anyway.
	return s
}

// Advice is what a person needs to act on a run, beyond its status.
type Advice struct {
	ChangeSummary run.ChangeSummary // what the gated steps changed, and what is in doubt
	Merged        *run.Merged
	Tasks         []string         // what to do in the worktrees that wait for edits
	Refuse        string           // the command that rejects the first step that waits for a person
	Failure       *run.CheckResult // what blocks the first step that a check blocks
	EditPlan      string           // the command that changes that check, if it fails without the change too
	SetAside      []SetAside
	Handover      []string // the commands that show, publish and merge a finalized run's branch
}

// SetAside is what a step touched and does not land, and the command that shows it.
type SetAside struct {
	Paths   []string
	Command string
}

// Advice gives the run's.
func (v *View) Advice() Advice {
	r := v.run
	advice := Advice{ChangeSummary: r.ChangeSummary(), Merged: r.Merged}
	for _, step := range r.Steps {
		if aside := step.SetAside(); len(aside) > 0 {
			advice.SetAside = append(advice.SetAside, SetAside{run.AsidePaths(aside), "belay diff " + r.ID + " --step " + step.ID + " --set-aside"})
		}
		if step.Assignment.State == run.Editing {
			advice.Tasks = append(advice.Tasks, step.Assignment.Task)
		}
		if advice.Refuse == "" && advice.Failure == nil {
			advice.noteHeldStep(r, step)
		}
	}
	advice = redacted(v, advice)
	if r.Finalized != nil && len(r.Gates) > 0 && r.Merged == nil {
		advice.Handover = v.handover()
	}
	return advice
}

func (advice *Advice) noteHeldStep(r *run.Run, step *run.Step) {
	switch stage, a := r.Next(step), step.Last(); {
	case stepActions(r, step).Has(Reject):
		advice.Refuse = "belay reject " + r.ID + " --step " + step.ID + ` --note "what to change"`
	case stage == run.Block && a != nil && a.Checked != nil:
		advice.Failure = a.Checked.Results.Failure()
		if advice.Failure != nil && advice.Failure.Old && r.Contract.Workflow == nil {
			advice.EditPlan = "belay plan edit " + r.ID
		}
	}
}
