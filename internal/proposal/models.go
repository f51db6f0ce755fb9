package proposal

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"belay/internal/agent"
	"belay/internal/config"
	"belay/internal/plan"
	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/suggest"
	"belay/internal/workflow"
)

// The keys of a model map, besides steps, phases and agents.
func mapRoles() []string {
	return []string{"planner", "worker", "reviewer", "agent", "frontier", "executor"}
}

// pairChecker is a backend that knows which models can share a thread.
type pairChecker interface {
	CheckPair(ctx context.Context, planner, executor string) error
}

// firstSet layers models, part by part. The first wins.
func firstSet(layers ...config.Model) (m config.Model) {
	for _, layer := range layers {
		m.Name, m.Effort = cmp.Or(m.Name, layer.Name), cmp.Or(m.Effort, layer.Effort)
	}
	return m
}

// splitEffort reads "model" or "model:effort". A provider's own names may hold colons too.
func splitEffort(value string) config.Model {
	if i := strings.LastIndexByte(value, ':'); i >= 0 &&
		slices.Contains([]string{"none", "minimal", "low", "medium", "high", "xhigh", "max", "ultra"}, strings.ToLower(value[i+1:])) {
		return config.Model{Name: value[:i], Effort: value[i+1:]}
	}
	return config.Model{Name: value}
}

// ChooseModels applies the caller's choices about models and prompts, and checks every
// model against its backend. Roles keep their models unless fresh, or the caller chose anew.
func (p *Proposer) ChooseModels(ctx context.Context, c *run.Contract, t Terms, fresh bool) error {
	added, err := workflow.ParseModelMap(t.ModelMap)
	if err != nil {
		return err
	}
	if len(added) > 0 {
		c.Choice.Map = maps.Clone(c.Choice.Map)
		if c.Choice.Map == nil {
			c.Choice.Map = map[string]string{}
		}
		maps.Copy(c.Choice.Map, added)
	}
	c.Choice.Model = firstSet(config.Model{Name: t.Model, Effort: t.Effort}, c.Choice.Model)
	c.Choice.Prewalk = c.Choice.Prewalk || t.Prewalk || c.InPlace
	c.Suffix = cmp.Or(t.Suffix, c.Suffix)
	if err := vetMapKeys(*c, added); err != nil {
		return err
	}
	fresh = fresh || t.Model != "" || t.Effort != "" || len(added) > 0 || t.Backend != ""
	if fresh {
		if c.Models, err = p.roleModels(ctx, *c); err != nil {
			return err
		}
	}
	prewalks := c.Choice.Prewalk || slices.ContainsFunc(c.Plan.Steps, func(s plan.Step) bool { return s.Prewalk })
	if !prewalks {
		if c.Workflow == nil && added["frontier"]+added["executor"] != "" {
			return problem.New(problem.Usage, "--model-map names a prewalk's models, but nothing prewalks; add --prewalk")
		}
		c.Prewalk = nil
	} else if fresh || c.Prewalk == nil {
		if c.Prewalk, err = p.prewalkPair(ctx, *c); err != nil {
			return err
		}
	}
	c.StepModels = nil
	for _, step := range c.Plan.Steps {
		model, err := p.StepModel(ctx, *c, step)
		if err != nil {
			return err
		}
		if model != c.Models.Worker {
			if c.StepModels == nil {
				c.StepModels = map[string]config.Model{}
			}
			c.StepModels[step.ID] = model
		}
	}
	return p.vetWorkflowModels(ctx, *c)
}

func vetMapKeys(c run.Contract, added workflow.ModelMap) error {
	if c.Workflow != nil || c.Unplanned() {
		return nil // what the keys name is not all known yet
	}
	known := append(mapRoles(), c.Plan.IDs()...)
	for _, key := range slices.Sorted(maps.Keys(added)) {
		if !slices.Contains(known, key) {
			return problem.New(problem.Usage, "--model-map names %q, which is no role or step%s", key, suggest.Hint(key, known))
		}
	}
	return nil
}

func (p *Proposer) resolve(ctx context.Context, c run.Contract, role run.Role, m config.Model) (config.Model, error) {
	name := c.BackendFor(role)
	if name == run.Manual {
		return config.Model{}, nil
	}
	info, err := p.Backends.Describe(ctx, name)
	if err != nil {
		return m, err
	}
	return info.Resolve(m)
}

// roleModels gives each role its model. --model is for those who do the work;
// the planner and the reviewer follow it only if nothing else names theirs.
func (p *Proposer) roleModels(ctx context.Context, c run.Contract) (models config.Models, err error) {
	set := p.Settings.Models
	for _, role := range []struct {
		role     run.Role
		set      config.Model
		chosen   *config.Model
		separate bool
	}{
		{run.Planner, set.Planner, &models.Planner, true},
		{run.Worker, set.Worker, &models.Worker, false},
		{run.Reviewer, set.Reviewer, &models.Reviewer, true},
		{run.Reader, set.Agent, &models.Agent, false},
	} {
		caller := c.Choice.Model
		if role.separate && (role.set.Name != "" || c.Choice.Prewalk || c.BackendFor(role.role) != c.BackendFor(run.Reader)) {
			caller = config.Model{}
		}
		wanted := firstSet(splitEffort(c.Choice.Map[string(role.role)]), caller, role.set)
		if *role.chosen, err = p.resolve(ctx, c, role.role, wanted); err != nil {
			return models, err
		}
	}
	return models, nil
}

func (p *Proposer) prewalkPair(ctx context.Context, c run.Contract) (*config.Prewalk, error) {
	if !c.Backend.Prewalk {
		return nil, problem.New(problem.Usage, "the %s backend cannot prewalk; leave that out, or use --backend app-server", c.Backend.Name)
	}
	pair, frontier := p.Settings.Prewalk, c.Choice.Map["frontier"]
	if c.InPlace {
		frontier = cmp.Or(frontier, c.Choice.Map["planner"])
	}
	var err error
	if pair.Planner, err = p.resolve(ctx, c, run.Worker, firstSet(splitEffort(frontier), pair.Planner)); err != nil {
		return nil, err
	}
	c.Prewalk = &pair
	pair.Executor, err = p.StepModel(ctx, c, plan.Step{Prewalk: true})
	return &pair, err
}

// StepModel is a step's worker or, in a prewalk, its executor.
func (p *Proposer) StepModel(ctx context.Context, c run.Contract, step plan.Step) (config.Model, error) {
	mapped := func(key string) config.Model { return splitEffort(c.Choice.Map[key]) }
	own := config.Model{Name: step.Model, Effort: step.Effort}
	if !c.Prewalks(step) {
		wanted := firstSet(mapped(step.ID), mapped("worker"), c.Choice.Model, own)
		return p.resolveOverride(ctx, c, run.Worker, wanted, c.Models.Worker, p.Settings.Models.Worker)
	}
	executor, err := p.resolve(ctx, c, run.Worker, firstSet(mapped(step.ID), mapped("executor"), mapped("worker"), c.Choice.Model, own, c.Prewalk.Executor))
	if checker, ok := p.Backends.Get(ctx, c.Backend.Name).(pairChecker); ok && err == nil {
		err = checker.CheckPair(ctx, c.Prewalk.Planner.Name, executor.Name)
	}
	return executor, err
}

// resolveOverride resolves a choice against a role's usual model. Another model does not inherit that one's default effort.
func (p *Proposer) resolveOverride(ctx context.Context, c run.Contract, role run.Role, wanted, usual, set config.Model) (config.Model, error) {
	if wanted.Name == "" || wanted.Name == usual.Name {
		if wanted = firstSet(wanted, usual); wanted == usual {
			return usual, nil
		}
	}
	return p.resolve(ctx, c, role, firstSet(wanted, set))
}

// AgentModel is the model of a workflow's agent.
func (p *Proposer) AgentModel(ctx context.Context, c run.Contract, call workflow.AgentCall) (config.Model, error) {
	mapped := splitEffort(workflow.ModelMap(c.Choice.Map).Choose(call.Call, c.Choice.Map["agent"], ""))
	wanted := firstSet(mapped, c.Choice.Model, config.Model{Name: call.Model, Effort: call.Effort})
	return p.resolveOverride(ctx, c, run.Reader, wanted, c.Models.Agent, p.Settings.Models.Agent)
}

// vetWorkflowModels checks, before any agent starts, every model that the map names or the script would use.
func (p *Proposer) vetWorkflowModels(ctx context.Context, c run.Contract) error {
	wanted := slices.Sorted(maps.Values(c.Choice.Map))
	if c.Workflow == nil {
		if !c.Unplanned() {
			return nil
		}
	} else if c.Choice.Model.Name == "" {
		wanted = append(wanted, c.Workflow.Models...)
	}
	for _, value := range wanted {
		if _, err := p.resolve(ctx, c, run.Reader, splitEffort(value)); err != nil {
			return err
		}
	}
	return nil
}

// ModelChoices is a backend's catalog, and what each role would use.
type ModelChoices struct {
	Backend agent.Info     `json:"backend"`
	Catalog []agent.Listed `json:"catalog"`
	Roles   config.Models  `json:"roles"`
	Prewalk config.Prewalk `json:"prewalk"`
}

// Models says what a run on these terms would use. It makes no model call.
func (p *Proposer) Models(ctx context.Context, t Terms) (choices ModelChoices, err error) {
	var c run.Contract
	if c.Backend, c.ReviewBackend, err = p.Backends.Choose(ctx, cmp.Or(t.Backend, p.Settings.Backend)); err != nil {
		return choices, err
	}
	if err := p.ChooseModels(ctx, &c, t, true); err != nil {
		return choices, err
	}
	choices = ModelChoices{Backend: c.Backend, Catalog: c.Backend.Catalog, Roles: c.Models, Prewalk: p.Settings.Prewalk}
	if c.Backend.Name == run.Manual {
		choices.Catalog = c.ReviewBackend.Catalog
	}
	if c.Prewalk != nil {
		choices.Prewalk = *c.Prewalk
	}
	return choices, nil
}
