package run

import (
	"maps"

	"belay/internal/plan"
)

// checkpoint is what a revision clears in a run. It is kept until the revision is approved or withdrawn.
type checkpoint struct {
	stop      *Stopped
	returned  *Returned
	finalized *Finalized
	steps     map[string]*Step // every step that the run had
}

// stepCheckpoint is what a revision changes in a step.
type stepCheckpoint struct {
	definition plan.Step
	terms      string
	owes       obligation
	allowance  allowance
	failure    string
	outdated   bool
}

// Withdrawal is the revision that returns to LastApproved, and so needs no approval.
func (r *Run) Withdrawal() *Revised {
	return &Revised{Why: "the revision was withdrawn", Contract: *r.LastApproved, Digest: r.approvedDigest}
}

// saveCheckpoint records the run as it is under its approved contract.
func (r *Run) saveCheckpoint() {
	r.checkpoint = &checkpoint{stop: r.Stop, returned: r.Returned, finalized: r.Finalized, steps: maps.Clone(r.steps)}
	for _, s := range r.steps {
		s.checkpoint = &stepCheckpoint{s.Step, s.terms, s.owes, s.allowance, s.failure, s.Thread.Outdated}
	}
}

// restoreCheckpoint undoes every revision since the last approval. What a
// person did in the meantime, such as answering a human gate, stays done.
func (r *Run) restoreCheckpoint() {
	saved := r.checkpoint
	if saved == nil {
		return
	}
	r.checkpoint = nil
	r.Stop, r.Returned, r.Finalized = saved.stop, saved.returned, saved.finalized
	if r.Contract.Workflow == nil {
		r.steps = saved.steps // which forgets the steps that the revisions added
	}
	for _, s := range r.steps {
		if c := s.checkpoint; c != nil {
			s.Step, s.terms, s.checkpoint = c.definition, c.terms, nil
			s.owes, s.allowance, s.failure, s.Thread.Outdated = c.owes, c.allowance, c.failure, c.outdated
		}
	}
}

// clearStop forgets why the run stopped, because a person has dealt with the cause.
func (r *Run) clearStop() {
	r.Stop = nil
	if r.checkpoint != nil {
		r.checkpoint.stop = nil
	}
}

// adoptContract makes the steps agree with the contract. Work on a step whose
// terms changed is kept, and judged again.
func (r *Run) adoptContract() {
	c := r.Contract
	if !c.Unplanned() {
		r.Planning.Question, r.Planning.answered = nil, false
	}
	if c.Workflow != nil {
		for _, s := range r.Steps {
			r.bindToWorkflow(s)
		}
	} else {
		r.Steps = make([]*Step, len(c.Plan.Steps))
		for i, def := range c.Plan.Steps {
			r.Steps[i] = r.defineStep(def)
			r.Steps[i].WorkerModel = c.Models.Worker
			if model, own := c.StepModels[def.ID]; own {
				r.Steps[i].WorkerModel = model
			}
		}
	}
	r.Final = r.defineStep(plan.Step{ID: FinalID, Goal: c.Plan.Goal, Checks: c.Plan.Checks, Done: c.Plan.Done})
}

// bindToWorkflow holds a workflow's ungated step to the scope and checks that are now in force.
func (r *Run) bindToWorkflow(s *Step) {
	if s.Gate != nil {
		return
	}
	c, def := r.Contract, s.Step
	def.Checks = c.Plan.Checks
	if s.binding.inherited {
		def.Scope = c.Workflow.Scope
	}
	r.defineStep(def)
	s.binding.exceeded = len(def.Scope) == 0 || plan.Within(c.Workflow.Scope, def, def.Checks, c.Protected) != nil
}

// defineStep adds a step, or replaces its definition. If that changes the terms
// of an ungated step, its work must be judged again, with a fresh allowance.
func (r *Run) defineStep(def plan.Step) *Step {
	if r.Contract.Workflow != nil && def.ID != FinalID {
		def.Checks = r.Contract.Rules.stepChecks(def.Checks)
	}
	s, terms := r.steps[def.ID], r.termsDigest(def)
	switch {
	case s == nil:
		s = &Step{}
		r.steps[def.ID] = s
	case s.terms != terms && s.Gate == nil:
		if len(s.Attempts) > 0 {
			s.owes |= owesRetake
		}
		if s.StoppedToAsk() {
			s.owes |= owesRetry // The new terms may be the answer, and the work is unfinished.
		}
		s.Thread.Outdated = true
		s.renewAllowance(0)
	}
	s.Step, s.terms = def, terms
	return s
}

// termsDigest covers everything that a step's work is judged by. The model that does the work is no part of that.
func (r *Run) termsDigest(def plan.Step) string {
	def.Model, def.Effort, def.Prewalk = "", "", false
	c := r.Contract
	return Digest(struct {
		Step  plan.Step
		Lists [][]string
		Off   bool
	}{def, [][]string{r.planDone(), c.Setup, c.Copy, c.Protected, c.Sensitive}, c.Sandbox.Off})
}

// planDone gives the plan's criteria if it has a single step, whose review must then answer them.
func (r *Run) planDone() []string {
	if len(r.Contract.Plan.Steps) == 1 {
		return r.wholeCriteria()
	}
	return nil
}
