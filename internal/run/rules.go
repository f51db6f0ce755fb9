package run

import (
	"belay/internal/plan"
	"belay/internal/text"
)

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
	line := Line{Label: "Required"}
	for _, check := range t.Required {
		line.Text = append(line.Text, text.Line(check.Run))
	}
	return []Line{line}
}
