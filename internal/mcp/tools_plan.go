package mcp

import (
	"context"

	"belay/internal/engine"
	"belay/internal/plan"
	"belay/internal/problem"
	"belay/internal/proposal"
	"belay/internal/run"
)

func (s *server) addPlanTools() {
	add(s, "belay_plan", fetches, "Propose a run; nothing is edited until the user approves. Give goal with scope and checks for one step, "+
		"a plan, or just goal or from to have a read-only planner write the plan in the background. Next: belay_resume, once it is proposed.", call.plan)
	add(s, "belay_revise", changes, "Replace a run's plan, or with no plan have the planner try again. Earned gates stay, and the user must approve again.", call.revise)
	add(s, "belay_prewalk", discards, "Ask the user, then have a frontier model start a task and a cheaper one finish it. "+
		"With no scope it edits the checkout in place, unchecked; with scope and checks it is a gated run.", call.prewalk)
}

// change describes one step, or what to require of all of them.
type change struct {
	Scope  []string `json:"scope,omitempty" jsonschema:"files, directories or ** globs that may change"`
	Forbid []string `json:"forbid,omitempty" jsonschema:"paths that may not"`
	Checks []string `json:"checks,omitempty" jsonschema:"shell commands that must pass"`
	Done   []string `json:"done,omitempty" jsonschema:"criteria that the reviewer must confirm"`
	Dirty  bool     `json:"dirty,omitempty" jsonschema:"start from the uncommitted files too"`
}

func (ch change) request(t terms) (req proposal.Request, err error) {
	req = proposal.Request{Scope: ch.Scope, Forbid: ch.Forbid, Checks: ch.Checks, Done: ch.Done, Dirty: ch.Dirty}
	req.Terms, err = t.parse()
	return req, err
}

type givenPlan struct {
	Plan string `json:"plan,omitempty" jsonschema:"a plan as YAML or JSON text: goal, and steps each with id, goal, scope, checks and optionally done and needs"`
	File string `json:"plan_file,omitempty"`
}

func (p givenPlan) vet() error {
	if p.Plan != "" && p.File != "" {
		return problem.New(problem.Usage, "give plan or plan_file, not both")
	}
	return nil
}

type planArgs struct {
	cwdArg
	Goal string    `json:"goal,omitempty"`
	From documents `json:"from,omitempty" jsonschema:"what to plan from: files such as ROADMAP.md, directories, or an issue as #N or its URL"`
	givenPlan
	change
	Tests   string `json:"tests,omitempty" jsonschema:"allow, add-only or never: what may happen to test files"`
	Prove   bool   `json:"prove,omitempty" jsonschema:"the new tests must fail without the rest of the change"`
	Network bool   `json:"network,omitempty" jsonschema:"the worker may reach the network"`
	Human   bool   `json:"human,omitempty" jsonschema:"each step also waits for the user"`
	terms
}

func (c call) plan(ctx context.Context, in planArgs) (status, error) {
	req, err := in.request(in.terms)
	if err == nil {
		err = in.vet()
	}
	if err != nil {
		return status{}, err
	}
	req.Goal, req.PlanText, req.PlanFile = in.Goal, in.Plan, c.file(in.File)
	req.From = c.locate(in.From)
	req.Tests, req.Prove, req.Network, req.Human = plan.TestPolicy(in.Tests), in.Prove, in.Network, in.Human
	r, err := c.engine.Propose(ctx, req)
	if err != nil {
		return status{}, err
	}
	if r.Contract.Unplanned() {
		err = c.engine.Start(ctx, r, engine.Order{Detach: true, Bounds: run.Bounds{Only: run.Plan}})
	}
	return c.report(r, err)
}

type reviseArgs struct {
	target
	givenPlan
	Note string `json:"note,omitempty" jsonschema:"what the planner should do differently"`
}

func (c call) revise(ctx context.Context, in reviseArgs) (status, error) {
	switch err := in.vet(); {
	case err != nil:
		return status{}, err
	case in.givenPlan == givenPlan{}:
		return c.report(c.engine.Replan(ctx, in.Run, in.Note, true))
	case in.Note != "":
		return status{}, problem.New(problem.Usage, "a note is for the planner, so it cannot go with a plan")
	}
	return c.report(c.engine.Edit(ctx, in.Run, c.file(in.File), in.Plan))
}

type prewalkArgs struct {
	cwdArg
	Goal string `json:"goal"`
	change
	quota
	terms
}

func (c call) prewalk(ctx context.Context, in prewalkArgs) (status, error) {
	req, err := in.request(in.terms)
	if err != nil {
		return status{}, err
	}
	req.Goal, req.InPlace, req.Terms.Prewalk = in.Goal, len(in.Scope) == 0, true
	return c.launch(ctx, req, bounds{quota: in.quota})
}

// launch proposes a run, asks, and starts it.
func (c call) launch(ctx context.Context, req proposal.Request, b bounds) (status, error) {
	order, err := b.order(terms{})
	if err != nil {
		return status{}, err
	}
	r, err := c.engine.Propose(ctx, req)
	if err != nil {
		return status{}, err
	}
	return c.report(r, c.engine.Start(ctx, r, order))
}
