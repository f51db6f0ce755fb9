package run

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"belay/internal/agent"
	"belay/internal/config"
	"belay/internal/detect"
	"belay/internal/git"
	"belay/internal/plan"
	"belay/internal/sandbox"
)

// Contract is everything that an approval binds.
type Contract struct {
	Plan     plan.Plan `json:"plan"` // with no steps, the planner or the workflow supplies them
	Source   *Source   `json:"source,omitempty"`
	Workflow *Workflow `json:"workflow,omitempty"`
	Given    plan.Step `json:"given,omitzero"`     // what the caller requires of every step that the planner proposes
	InPlace  bool      `json:"in_place,omitempty"` // a prewalk in the user's checkout, with no gates

	Base  git.Hash `json:"base"`
	Dirty []string `json:"dirty,omitempty"` // uncommitted files that Base includes

	Setup        []string          `json:"setup,omitempty"`
	Downloads    []detect.Download `json:"downloads,omitempty"`    // fetch what Setup installs
	Dependencies []string          `json:"dependencies,omitempty"` // absolute paths outside the repository that the base's manifests name
	Copy         []string          `json:"copy,omitempty"`         // ignored files, by name
	Protected    []string          `json:"protected,omitempty"`
	Sensitive    []string          `json:"sensitive,omitempty"`
	Isolation    sandbox.Report    `json:"isolation,omitzero"` // what a trial of the sandbox found
	Sandbox      config.Sandbox    `json:"sandbox"`
	GivenPorts   []int             `json:"given_ports,omitempty"` // those of Sandbox.Ports that came from flags, and so outlast a change of settings

	Backend       agent.Info              `json:"backend"`
	ReviewBackend agent.Info              `json:"review_backend"`
	Choice        Choice                  `json:"choice"`
	Models        config.Models           `json:"models"`
	StepModels    map[string]config.Model `json:"step_models,omitempty"` // where they differ from Models.Worker
	Prewalk       *config.Prewalk         `json:"prewalk,omitempty"`     // set if any step prewalks
	Suffix        string                  `json:"prompt_suffix,omitempty"`
	Budget        Budget                  `json:"budget"`

	Tests   TestTerms   `json:"tests,omitzero"`
	Agents  AgentTerms  `json:"agents,omitzero"`
	Commits CommitTerms `json:"commits,omitzero"`
	Rules   Rules       `json:"rules,omitzero"`
	Runners RunnerTerms `json:"runners,omitzero"`
	Ticket  *Ticket     `json:"ticket,omitempty"`

	FollowUp *FollowUp `json:"follow_up,omitempty"` // set if the run takes over existing commits
}

// Line is one labelled part of a contract, in words.
type Line struct {
	Label string // at most eight letters
	Text  []string
}

// Lines describes the commits that a run takes over, and its terms for tests, agents, commits and rules.
func (c Contract) Lines() []Line {
	return slices.Concat(c.FollowUp.Lines(), c.Rules.Lines(), c.Tests.Lines(), c.Agents.Lines(), c.Commits.Lines(), c.Runners.Lines())
}

// Workflow is an approved script, and the bounds of the steps that it may add.
type Workflow struct {
	Name        string          `json:"name"`
	Origin      string          `json:"origin"`
	Script      string          `json:"script"`
	Args        json.RawMessage `json:"args,omitempty"`
	Scope       []string        `json:"scope,omitempty"` // empty: it is read-only
	Given       []string        `json:"given,omitempty"` // "scope" and "checks", if flags replaced the script's
	Concurrency int             `json:"concurrency"`
	MaxAgents   int             `json:"max_agents"`
	Outline     []string        `json:"outline,omitempty"` // its phases and agents, for the preview
	Models      []string        `json:"models,omitempty"`  // those that the script names
}

// Choice is what the caller said about models. It beats plans, scripts and settings.
type Choice struct {
	Model   config.Model      `json:"model,omitzero"`
	Map     map[string]string `json:"map,omitempty"` // by role, step, phase or agent
	Prewalk bool              `json:"prewalk,omitempty"`
}

// Budget bounds a run.
type Budget struct {
	Profile  string `json:"profile"`
	Repairs  int    `json:"repairs"`
	Parallel int    `json:"parallel"`
	Ops      int    `json:"ops"`
	OpsFixed bool   `json:"ops_fixed,omitempty"` // Ops was given, not worked out from the plan
	Tokens   int64  `json:"tokens,omitempty"`    // 0 is no limit
	Millis   int64  `json:"active_ms"`
}

// Time is the limit of active time.
func (b Budget) Time() time.Duration { return time.Duration(b.Millis) * time.Millisecond }

// Digest identifies the contract.
func (c Contract) Digest() string { return Digest(c) }

// Unplanned reports that the planner has yet to propose the steps.
func (c Contract) Unplanned() bool {
	return len(c.Plan.Steps) == 0 && c.Workflow == nil && !c.InPlace
}

// ReadOnly reports a workflow that can change nothing.
func (c Contract) ReadOnly() bool { return c.Workflow != nil && len(c.Workflow.Scope) == 0 }

// Prewalks reports whether a step starts on the frontier model.
func (c Contract) Prewalks(s plan.Step) bool {
	return c.Prewalk != nil && (s.Prewalk || c.Choice.Prewalk)
}

// workflowSteps is how many steps a workflow's default budget allows for.
const workflowSteps = 25

// NeededOps is the most operations that the plan or script could take.
func (c Contract) NeededOps() int {
	perStep, review := c.StepOps(), c.Agents.ReviewOps()
	switch {
	case c.InPlace:
		return 1
	case c.ReadOnly():
		return max(1, c.Workflow.MaxAgents)
	case c.Workflow != nil:
		return c.Workflow.MaxAgents + perStep*workflowSteps + review
	case len(c.Plan.Steps) > 1:
		return perStep*len(c.Plan.Steps) + review
	}
	return perStep
}

// AttemptOps is the operations that one attempt takes: its worker's turn and its reviews.
func (c Contract) AttemptOps() int { return 1 + c.Agents.ReviewOps() }

// StepOps is the most operations that one step takes, with all of its repairs.
func (c Contract) StepOps() int { return c.AttemptOps() * (1 + c.Budget.Repairs) }

// Digest is the SHA-256 of a value's JSON.
func Digest[T any](value T) string {
	sum := sha256.Sum256(mustJSON(value))
	return hex.EncodeToString(sum[:])
}

// mustJSON encodes belay's own types, none of which can fail to encode.
func mustJSON[T any](value T) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

// Manual is the backend under which a person does the work.
const Manual = "manual"

// BackendFor names the backend of a role. Under the manual one, the reviewer's does all but the work.
func (c Contract) BackendFor(role Role) string {
	if role == Reviewer || role != Worker && c.Backend.Name == Manual {
		return c.ReviewBackend.Name
	}
	return c.Backend.Name
}

// ListedManifests gives the manifests and lock files that the approved scopes name by their exact paths.
// If there are any, the user has let the run change dependencies.
func (c Contract) ListedManifests() []string {
	var scopes []string
	for _, step := range c.Plan.Steps {
		scopes = append(scopes, step.Scope...)
	}
	if c.Workflow != nil {
		scopes = append(scopes, c.Workflow.Scope...)
	}
	return slices.DeleteFunc(scopes, func(scope string) bool { return !ListsManifest(scope) })
}

// ListsManifest reports whether an entry of a scope is the exact path of a manifest or lock file.
func ListsManifest(scope string) bool {
	return detect.IsManifest(scope) && !strings.ContainsAny(scope, "*?")
}
