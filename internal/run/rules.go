package run

import "belay/internal/plan"

// Rules are the team's own: those of the base commit, and any that the user's settings add.
type Rules struct {
	// Required run in the final gate whatever the plan says, so every revision of the plan has them.
	Required []plan.Check `json:"required,omitempty"`
}

// Lines words the terms for approval.
func (t Rules) Lines() []Line {
	if len(t.Required) == 0 {
		return nil
	}
	return []Line{{Label: "Required", Text: t.Commands()}}
}

// Commands lists the required checks' commands.
func (t Rules) Commands() []string { return plan.Commands(t.Required) }
