package inspect

import (
	"encoding/json"

	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/workflow"
)

// Export is what a run returned, redacted for showing and sharing. The journal has it exactly.
func (in *Inspector) Export(r *run.Run) (json.RawMessage, error) {
	if r.Returned == nil {
		return nil, problem.New(problem.Usage, "run %s has returned no result", r.ID).Then("belay status " + r.ID)
	}
	return in.Redactor(r).JSON(r.Returned.Result), nil
}

// Findings is the report of a workflow whose result lists findings.
func Findings(r *run.Run, result json.RawMessage) (report workflow.Report, ok bool) {
	if r.Contract.Workflow == nil || r.Returned == nil {
		return report, false
	}
	if report, ok = workflow.NewReport(r.Contract.Workflow.Name, result); ok {
		for _, id := range r.Returned.Failed {
			reason := "it gave no result"
			if step := r.Step(id); step != nil && r.Why(step) != "" {
				reason = r.Why(step)
			} else if a := r.Agent(id); a != nil && a.Error != "" {
				reason = a.Error
			}
			report.AddFailure(id, reason)
		}
	}
	return report, ok
}
