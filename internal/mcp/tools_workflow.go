package mcp

import (
	"context"
	"encoding/json"
	"slices"

	"belay/internal/proposal"
	"belay/internal/run"
	"belay/internal/workflow"
)

func (s *server) addWorkflowTools() {
	add(s, "workflow_list", reads, "List the workflows that can be run by name, and recent runs of workflows.", call.listWorkflows)
	add(s, "workflow_api", reads, "Give the script API, for writing a workflow.", call.scriptAPI)
	add(s, "workflow_validate", reads, "Check a workflow script without calling a model.", call.validate)
	add(s, "workflow_preview", reads, "Show the phases, agents, models and budget that a workflow would run with.", call.previewWorkflow)
	add(s, "workflow_run", changes, "Ask the user, then start a workflow in the background. Follow it with workflow_status.", call.runWorkflow)
	add(s, "workflow_status", reads, "The same as belay_status.", call.status)
	add(s, "workflow_events", reads, "Give a page of any run's journal, oldest first.", call.events)
	add(s, "workflow_agent_detail", reads, "Give one agent's state, result and log.", call.agentDetail)
	add(s, "workflow_pause", changes, "The same as belay_pause.", call.pause)
	add(s, "workflow_resume", changes, "The same as belay_resume. Finished agents do not run again.", call.resume)
	add(s, "workflow_stop", changes, "The same as belay_stop.", call.stop)
	add(s, "workflow_stop_agent", changes, "Stop one agent, and let the rest go on.", call.stopAgent)
	add(s, "workflow_restart_agent", changes, "Ask the user, then run one agent again, and whatever used its result.", call.restartAgent)
	add(s, "workflow_save", changes, "Ask the user, then save a run's script in the checkout, as a workflow and a skill.", call.save)
}

type catalog struct {
	Workflows []workflow.Entry `json:"workflows"`
	Next      int              `json:"next_offset,omitempty"`
	Runs      []run.Summary    `json:"recent_runs"`
}

func (c call) listWorkflows(_ context.Context, in listArgs) (list catalog, err error) {
	entries, err := workflow.List(c.engine.Repo.Root)
	if err != nil {
		return list, err
	}
	list.Workflows, list.Next = listPage(entries, in.Offset, maxListBytes*2/3, func(e workflow.Entry) workflow.Entry {
		e.Description, e.Fault = clip(e.Description, 300), clip(e.Fault, 300)
		return e
	})
	runs, err := c.allRuns()
	runs = slices.DeleteFunc(runs, func(s run.Summary) bool { return s.Workflow == "" })
	list.Runs, _ = listPage(runs, 0, maxListBytes/3, shortSummary)
	return list, err
}

func (call) scriptAPI(context.Context, cwdArg) (textPage, error) {
	return textPage{text: workflow.Types}, nil
}

type scriptArgs struct {
	cwdArg
	Workflow string          `json:"workflow" jsonschema:"a name from workflow_list, or a script's path"`
	Args     json.RawMessage `json:"args,omitempty" jsonschema:"the script's arguments"`
}

// script resolves a path against the call's directory, and leaves a name as it is.
func (c call) script(nameOrPath string) string {
	if workflow.IsPath(nameOrPath) {
		return c.file(nameOrPath)
	}
	return nameOrPath
}

type validation struct {
	Valid       bool     `json:"valid"`
	Name        string   `json:"name"`
	Writes      bool     `json:"writes"`
	MostAgents  int      `json:"most_agents"`
	Phases      []string `json:"phases"`
	MissingArgs []string `json:"missing_args,omitempty"`
	Notices     []string `json:"notices,omitempty"`
}

func (c call) validate(ctx context.Context, in scriptArgs) (validation, error) {
	script, err := workflow.Find(c.engine.Repo.Root, c.script(in.Workflow))
	if err != nil {
		return validation{}, err
	}
	meta, err := workflow.Inspect(ctx, script, in.Args)
	v := validation{Valid: true, Name: meta.Name, Writes: meta.Writes, MostAgents: meta.MostAgents(), MissingArgs: meta.MissingArgs, Notices: meta.Notices}
	var more int
	if v.Phases, more = listPage(proposal.Outline(meta), 0, maxListBytes, func(line string) string { return clip(line, 300) }); more > 0 {
		v.Phases = append(v.Phases, "…")
	}
	return v, err
}

type workflowArgs struct {
	scriptArgs
	change
	terms
}

func (c call) workflowRequest(in workflowArgs) (proposal.Request, error) {
	req, err := in.request(in.terms)
	req.Workflow, req.Args = c.script(in.Workflow), in.Args
	return req, err
}

type previewArgs struct {
	workflowArgs
	paging
}

func (c call) previewWorkflow(ctx context.Context, in previewArgs) (textPage, error) {
	req, err := c.workflowRequest(in.workflowArgs)
	if err != nil {
		return textPage{}, err
	}
	r, err := c.engine.Preview(ctx, req)
	if err != nil {
		return textPage{}, err
	}
	return pageOfText(in.Offset, preview(r))
}

type startArgs struct {
	workflowArgs
	Parallel int `json:"parallel,omitempty" jsonschema:"agents at once"`
	quota
}

func (c call) runWorkflow(ctx context.Context, in startArgs) (status, error) {
	req, err := c.workflowRequest(in.workflowArgs)
	if err != nil {
		return status{}, err
	}
	return c.launch(ctx, req, bounds{Parallel: in.Parallel, quota: in.quota})
}

type saveArgs struct {
	target
	Name string `json:"name" jsonschema:"such as nightly-audit"`
}

type saved struct {
	Files []string `json:"files"`
}

func (c call) save(ctx context.Context, in saveArgs) (saved, error) {
	files, err := c.engine.SaveWorkflow(ctx, in.Run, in.Name)
	return saved{files}, err
}
