package run

import (
	"slices"

	"belay/internal/plan"
)

// Rules are the team's own: those of the base commit, and any that the user's settings add.
type Rules struct {
	// Required run in the final gate whatever the plan says, so every revision of the plan has them.
	Required []plan.Check `json:"required,omitempty"`
	// FinalOnly are the required commands that a workflow does not ask for itself. Its steps do not run them.
	FinalOnly []string `json:"final_only,omitempty"`
}

// Lines describes the terms for approval.
func (r Rules) Lines() []Line {
	if len(r.Required) == 0 {
		return nil
	}
	return []Line{{Label: "Required", Text: r.Commands()}}
}

// Commands lists the required checks' commands.
func (r Rules) Commands() []string { return plan.Commands(r.Required) }

// stepChecks leaves out of a workflow's checks those that only its final gate runs, unless that would leave none.
func (r Rules) stepChecks(checks []plan.Check) []plan.Check {
	own := slices.DeleteFunc(slices.Clone(checks), func(c plan.Check) bool { return slices.Contains(r.FinalOnly, c.Run) })
	if len(own) == 0 {
		return checks
	}
	return own
}
