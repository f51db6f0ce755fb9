package proposal

import (
	"slices"

	"belay/internal/detect"
	"belay/internal/plan"
	"belay/internal/run"
)

// Setup is what the worktrees of a commit need.
type Setup struct {
	Commands     []string
	Downloads    []detect.Download
	Dependencies []string // absolute paths outside the repository
}

// SetupRequest says which parts of a commit are used.
type SetupRequest struct {
	Scopes []string // none stands for the whole repository
	Checks []plan.Check
	Own    []string // the user's setup; nil asks for a detected one, and empty for none
}

// SetupRequestFor gathers the scopes and checks of a contract.
func SetupRequestFor(c run.Contract, own []string) SetupRequest {
	req := SetupRequest{Checks: slices.Clone(c.Plan.Checks), Own: own}
	for _, step := range c.Plan.Steps {
		req.Scopes = append(req.Scopes, step.Scope...)
		req.Checks = append(req.Checks, step.Checks...)
	}
	if c.Workflow != nil {
		req.Scopes = append(req.Scopes, c.Workflow.Scope...)
	}
	return req
}

// FindSetup works out the setup for the files of a commit. root is the user's
// checkout, from which the manifests' relative paths lead.
func FindSetup(files detect.Files, root string, req SetupRequest) Setup {
	usage := detect.Usage{Scopes: req.Scopes, Commands: slices.Clone(req.Own)}
	for _, check := range req.Checks {
		usage.Commands = append(usage.Commands, check.Run)
	}
	projects := detect.Find(files, usage)
	setup := Setup{Commands: req.Own, Dependencies: projects.LocalDependencies(root)}
	if req.Own == nil {
		setup.Commands = projects.Setup()
	}
	if len(setup.Commands) > 0 {
		setup.Downloads = projects.Downloads()
	}
	return setup
}
