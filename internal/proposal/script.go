package proposal

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"belay/internal/plan"
	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/text"
	"belay/internal/workflow"
)

// readWorkflow finds a script, and works out the bounds that approval will bind.
func (p *Proposer) readWorkflow(ctx context.Context, req Request, c *run.Contract) (notices []string, err error) {
	script, err := workflow.Find(p.Repo.Root, req.Workflow)
	if err != nil {
		return nil, err
	}
	w := &run.Workflow{Args: req.Args, Origin: script.Origin}
	if script.Origin == req.Workflow && script.Origin != workflow.BuiltIn {
		w.Origin = p.fromRoot(script.Origin)
	}
	if len(req.Scope) > 0 {
		if w.Scope, err = plan.Rebase(p.Repo.Prefix, p.Repo.Root, req.Scope); err != nil {
			return nil, err
		}
		w.Given = append(w.Given, "scope")
	}
	if len(req.Checks) > 0 {
		w.Given = append(w.Given, "checks")
	}
	if err := p.applyFlags(req, c); err != nil {
		return nil, err
	}
	meta, err := p.bindScript(ctx, c, w, script)
	if err != nil {
		return nil, err
	}
	mapped, err := workflow.ParseModelMap(req.Terms.ModelMap)
	for _, key := range mapped.Unmatched(meta) {
		if !slices.Contains(mapRoles(), key) {
			meta.Notices = append(meta.Notices, fmt.Sprintf("--model-map names %q, which is no phase or agent known before the run.", key))
		}
	}
	return meta.Notices, err
}

// rereadWorkflow takes up an edit to the script. One that has gone runs as it was approved.
func (p *Proposer) rereadWorkflow(ctx context.Context, c *run.Contract) error {
	if c.Workflow == nil || c.Workflow.Origin == workflow.BuiltIn {
		return nil
	}
	file := p.locate(c.Workflow.Origin)
	if _, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	script, err := workflow.Find(p.Repo.Root, file)
	if err != nil || script.Source == c.Workflow.Script {
		return err
	}
	readOnly := c.ReadOnly()
	if _, err = p.bindScript(ctx, c, new(*c.Workflow), script); err == nil && readOnly && !c.ReadOnly() {
		return problem.New(problem.Usage, "the script now calls step(), but this run began read-only").Then("belay workflow run " + c.Workflow.Origin)
	}
	return err
}

// bindScript puts a script, and what its meta says, in a contract.
func (p *Proposer) bindScript(ctx context.Context, c *run.Contract, w *run.Workflow, script workflow.Script) (workflow.Meta, error) {
	meta, err := workflow.Inspect(ctx, script, w.Args)
	if err != nil {
		return meta, err
	}
	if len(meta.MissingArgs) > 0 {
		return meta, problem.New(problem.Usage, "workflow %s needs %s; give that as JSON with --args", meta.Name, text.List(meta.MissingArgs, 5))
	}
	w.Name, w.Script, w.Concurrency, w.MaxAgents = meta.Name, script.Source, meta.Concurrency, meta.MostAgents()
	w.Outline, w.Models = Outline(meta), meta.Models
	c.Workflow, c.Plan.Goal = w, strings.TrimSuffix(meta.Name+": "+meta.Description, ": ")
	if !meta.Writes {
		w.Scope, c.Plan.Checks = nil, nil
		return meta, nil
	}
	if !slices.Contains(w.Given, "scope") {
		w.Scope = meta.Scope
	}
	if !slices.Contains(w.Given, "checks") {
		c.Rules.FinalOnly = nil // They are worked out again for the script's checks.
		c.Plan.Checks = meta.Checks
		if len(meta.Checks) == 0 {
			c.Plan.Checks = plan.ChecksIn("", p.Settings.Checks)
		}
	}
	switch {
	case len(w.Scope) == 0:
		return meta, problem.New(problem.Usage, "workflow %s changes code, so it needs a scope: add --scope PATH", meta.Name)
	case len(c.Plan.Checks) == 0:
		return meta, p.errNoCheck()
	}
	bounds := plan.Plan{Goal: c.Plan.Goal, Steps: []plan.Step{{ID: "workflow", Goal: c.Plan.Goal, Scope: w.Scope, Checks: c.Plan.Checks}}}
	if err := bounds.Normalize(); err != nil {
		return meta, err
	}
	w.Scope, c.Plan.Checks = bounds.Steps[0].Scope, bounds.Steps[0].Checks
	return meta, nil
}

// Outline describes a script's phases, a line each.
func Outline(meta workflow.Meta) []string {
	lines := make([]string, len(meta.Phases))
	for i, phase := range meta.Phases {
		var ids, parts []string
		for _, a := range phase.Agents {
			ids = append(ids, a.ID)
		}
		if len(ids) > 0 {
			parts = append(parts, text.Count(len(ids), "agent")+" ("+text.List(ids, 4)+")")
		}
		if phase.Open {
			parts = append(parts, "agents as the answers call for")
		}
		if phase.Steps {
			parts = append(parts, "gated steps")
		}
		lines[i] = strings.TrimSuffix(strings.TrimPrefix(phase.Title+": "+strings.Join(parts, ", "), ": "), ": ")
	}
	return lines
}
