package run

import (
	"fmt"

	"belay/internal/text"
)

// Why says why a step is blocked or waiting, or is "".
func (r *Run) Why(s *Step) string {
	name := fmt.Sprintf("step %q", s.ID)
	if s.ID == FinalID {
		name = "the final gate"
	}
	switch stage := r.Next(s); {
	case stage == Ask:
		return name + " asks: " + s.Last().Question.String()
	case stage == Wait:
		return name + " waits for a person: " + text.List(s.Last().Reviewed.Holds, 5)
	case stage == Work && s.Assignment.State == Editing:
		return name + " waits for your edits in " + s.Assignment.Dir
	case stage != Block:
		return ""
	case s.blocker() != "":
		return name + " is blocked: " + s.blocker()
	case s.ID == FinalID:
		return name + " stayed closed: " + s.Last().FailureReason()
	}
	why := fmt.Sprintf("%s is blocked after %s: %s", name, text.Count(s.Spent(), "attempt"), s.Last().FailureReason())
	if s.stuck() {
		why += "; the repair made no difference"
	}
	if aside := AsidePaths(s.SetAside()); len(aside) > 0 {
		why += "; set aside: " + text.List(aside, 5)
		if r.Contract.Workflow == nil {
			why += " (belay plan edit can widen the scope, and keeps the work)"
		}
	}
	return why
}

// Remedies are the commands that move a blocked or waiting step on.
func (r *Run) Remedies(s *Step) []string {
	step := " " + r.ID + " --step " + s.ID
	switch stage := r.Next(s); {
	case stage == Ask:
		return []string{r.AnswerCommand(s.ID)}
	case stage == Wait:
		return []string{"belay diff" + step, "belay approve" + step}
	case stage == Work && s.Assignment.State == Editing:
		return []string{"belay submit" + step}
	case stage != Block:
		return nil
	case s.ID == FinalID && r.Contract.Workflow == nil && r.Contract.Backend.Name != Manual:
		return []string{"belay logs" + step, "belay plan extend " + r.ID}
	}
	return []string{"belay logs" + step, "belay retry" + step}
}
