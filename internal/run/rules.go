package run

// Rules are the team's own, from the base commit.
type Rules struct{}

// Lines words the terms for approval.
func (t Rules) Lines() []Line { return nil }
