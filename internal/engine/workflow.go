package engine

import (
	"context"
	"encoding/json"
	"path/filepath"

	"belay/internal/consent"
	"belay/internal/problem"
	"belay/internal/workflow"
)

// ValidateWorkflow checks a script, given by name or as a file. It needs no repository.
func ValidateWorkflow(ctx context.Context, dir, name string, args json.RawMessage) (workflow.Meta, error) {
	root := ""
	if filepath.Ext(name) == "" { // only a name can be a project's
		root = Root(ctx, dir)
	}
	script, err := workflow.Find(root, name)
	if err != nil {
		return workflow.Meta{}, err
	}
	return workflow.Inspect(ctx, script, args)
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
	q := consent.Question{Text: "Save the script in this checkout, as the workflow " + as + "?", Command: "belay workflow save " + r.ID + " --name " + as}
	if _, err := e.consent(ctx, consent.Person, q); err != nil {
		return nil, err
	}
	return workflow.Save(e.Repo.Root, as, workflow.Script{Name: w.Name, Origin: w.Origin, Source: w.Script})
}
