package run

// Reserved counts the operations that are held back to review work that is
// done or under way, leaving out one step's.
func (r *Run) Reserved(except string) int {
	n := 0
	for _, s := range r.Steps {
		if s.ID == except || s.Gate != nil || r.running[ReviewerID(s.ID)] != nil {
			continue
		}
		if stage := r.Next(s); r.running[s.ID] != nil || stage == Check || stage == Review {
			n += r.Contract.Agents.ReviewOps()
		}
	}
	return n
}

// OpsToRedo is the number of operations that undone steps had spent, and one more for a final review.
func (r *Run) OpsToRedo(steps []string) int {
	ops := 1
	for _, id := range steps {
		ops += 2 * r.Step(id).Spent()
	}
	return ops
}

// MaxOps is the contract's cap, with what retries have added since it was set.
func (r *Run) MaxOps() int {
	if r.LastApproved != nil && r.LastApproved.Budget.Ops != r.Contract.Budget.Ops {
		return r.Contract.Budget.Ops
	}
	return r.Contract.Budget.Ops + r.extraOps
}
