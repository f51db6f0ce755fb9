package engine

import (
	"context"
	"encoding/json"

	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/workflow"
)

// Export is what a run returned, redacted for showing and sharing. The journal has it exactly.
func (e *Engine) Export(r *run.Run) (json.RawMessage, error) {
	if r.Returned == nil {
		return nil, problem.New(problem.Usage, "run %s has returned no result", r.ID).Then("belay status " + r.ID)
	}
	return e.newRedactor(r.Contract).JSON(r.Returned.Result), nil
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

// SaveWorkflow keeps a run's script as a project workflow and a Codex skill, and gives their paths.
func (e *Engine) SaveWorkflow(ctx context.Context, name, as string) ([]string, error) {
	r, err := e.Load(ctx, name)
	if err != nil {
		return nil, err
	}
	w := r.Contract.Workflow
	if w == nil {
		return nil, problem.New(problem.Usage, "run %s is not a workflow", r.ID).Then("belay runs")
	}
	q := Question{Text: "Save the script in this checkout, as the workflow " + as + "?", Command: "belay workflow save " + r.ID + " --name " + as}
	if _, err := e.consent(ctx, person, q); err != nil {
		return nil, err
	}
	return workflow.Save(e.Repo.Root, as, workflow.Script{Name: w.Name, Origin: w.Origin, Source: w.Script})
}
