package proposal

import (
	"context"
	"os"
	"slices"
	"strings"

	"belay/internal/check"
	"belay/internal/detect"
	"belay/internal/plan"
	"belay/internal/run"
	"belay/internal/text"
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

// FillSetup gives a contract the setup that its scopes and checks call for. own
// is the user's setup, or nil. A prewalk in place uses the checkout as it is set up.
func (p *Proposer) FillSetup(ctx context.Context, c *run.Contract, own []string) error {
	if c.InPlace {
		own = []string{}
	}
	base, err := p.Commits.Get(ctx, c.Base)
	if err != nil {
		return err
	}
	setup := FindSetup(base.Files, p.Repo.Root, SetupRequestFor(*c, own))
	c.Setup, c.Downloads, c.Dependencies = setup.Commands, setup.Downloads, setup.Dependencies
	return nil
}

// MissingForSetup warns of programs that setup would call in vain.
func MissingForSetup(root string, setup []string) []string {
	missing := check.Missing(strings.Join(setup, "\n"), root, os.Environ())
	if len(missing) == 0 {
		return []string{}
	}
	return []string{"Setup needs " + text.List(missing, 5) + `, which is not on PATH. Install it, or: belay config set setup "COMMAND"`}
}
