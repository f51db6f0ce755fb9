package proposal

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"belay/internal/detect"
	"belay/internal/pattern"
	"belay/internal/plan"
	"belay/internal/problem"
	"belay/internal/run"
)

// maxSource bounds a document for the planner, which has to fit in a prompt.
const maxSource = 512 << 10

// NoCheckError is a change that has no check from any source. Its kind is problem.Usage.
type NoCheckError struct{ Suggested []string }

func (e *NoCheckError) Error() string {
	example := "make test"
	if len(e.Suggested) > 0 {
		example = e.Suggested[0]
	}
	return `a change needs a check: add a command that must pass, as in --check "` + example + `", or set checks in belay.toml`
}

func (p *Proposer) errNoCheck() error {
	return problem.New(problem.Usage, "%w", &NoCheckError{detect.Checks(detect.Dir(p.Repo.Root))})
}

// readRequest fills in what the run is to do, and gives the limits that a plan file sets.
func (p *Proposer) readRequest(ctx context.Context, req Request, created *run.Created) (limits plan.Limits, err error) {
	c := &created.Contract
	req.Goal = strings.TrimSpace(req.Goal)
	hasPlan := req.PlanFile != "" || req.PlanText != ""
	switch {
	case req.Workflow != "":
		created.Notices, err = p.readWorkflow(ctx, req, c)
	case hasPlan && (req.Goal != "" || len(req.From) > 0 || len(req.Scope) > 0):
		err = problem.New(problem.Usage, "a plan file has its own goal and scopes, so it cannot go with a goal, --scope or --from")
	case hasPlan:
		var loaded plan.Loaded
		if loaded, err = loadPlan(req.PlanFile, req.PlanText); err == nil {
			c.Plan, created.Notices, limits = loaded.Plan, loaded.Notices, loaded.Limits
			err = p.applyFlags(req, c)
		}
	case req.Goal == "" && len(req.From) == 0:
		err = problem.New(problem.Usage, "say what to do: give a goal, --plan FILE or --from DOC").Then(`belay run "Fix the bug" --scope src --check "make test"`)
	case req.InPlace && len(req.Forbid)+len(req.Checks)+len(req.Done) > 0:
		err = problem.New(problem.Usage, "a prewalk in place has no gates to enforce checks, forbid or done; add a scope")
	case req.InPlace:
		c.InPlace, c.Plan = true, plan.Plan{Goal: req.Goal}
	case len(req.Scope) > 0 && len(req.From) > 0:
		err = problem.New(problem.Usage, "--from has the planner choose the scopes, so it cannot go with --scope; --forbid keeps it out of a path")
	case len(req.Scope) > 0 && len(req.Checks)+len(p.Settings.Checks) == 0:
		err = p.errNoCheck()
	case len(req.Scope) > 0:
		if c.Plan, err = plan.FromFlags(p.flags(req)); err == nil {
			created.Notices = p.absentScopes(c.Plan.Steps[0].Scope)
		}
	default:
		if len(req.From) > 0 {
			if err := p.readDocuments(ctx, req.From, c); err != nil {
				return limits, err
			}
			req.Goal = cmp.Or(req.Goal, c.Ticket.Goal(), "Complete "+c.DocumentNames())
		}
		c.Plan.Goal = req.Goal
		if len(req.Checks) == 0 {
			c.Plan.Checks = plan.ChecksIn("", p.Settings.Checks)
		}
		err = p.applyFlags(req, c)
	}
	return limits, err
}

// absentScopes points out what may be a slip, which would set all the work aside.
func (p *Proposer) absentScopes(scope []string) (notices []string) {
	for _, entry := range scope {
		base := pattern.Base(entry)
		if _, err := os.Lstat(p.locate(base)); errors.Is(err, fs.ErrNotExist) {
			notices = append(notices, "The scope "+base+" does not exist yet. If it is not meant to be new, check its spelling.")
		}
	}
	return notices
}

func loadPlan(file, content string) (plan.Loaded, error) {
	if file != "" {
		return plan.Load(file)
	}
	return plan.Parse("plan", []byte(content))
}

func (p *Proposer) flags(req Request) plan.Flags {
	return plan.Flags{
		Goal: req.Goal, Scope: req.Scope, Forbid: req.Forbid, Checks: req.Checks, Done: req.Done, Tests: req.Tests,
		Prove: req.Prove, Network: req.Network, Human: req.Human,
		Prefix: p.Repo.Prefix, Root: p.Repo.Root, DefaultChecks: p.Settings.Checks,
	}
}

// applyFlags applies the flags to a plan that they did not make: checks and
// criteria to the whole, and the rest to every step, present or yet to come.
func (p *Proposer) applyFlags(req Request, c *run.Contract) error {
	// They are validated, and moved to the root, as the flags of a step would be.
	flags := p.flags(req)
	flags.Goal, flags.Scope, flags.DefaultChecks = "-", []string{":/"}, []string{"true"}
	validated, err := plan.FromFlags(flags)
	if err != nil {
		return err
	}
	given := validated.Steps[0]
	if len(req.Checks) > 0 {
		c.Plan.Checks = append(c.Plan.Checks, given.Checks...)
	}
	c.Plan.Done = append(c.Plan.Done, given.Done...)
	c.Given = plan.Step{Forbid: given.Forbid, Prove: given.Prove, Network: given.Network, Human: given.Human}
	if req.Tests != "" {
		c.Given.Tests = given.Tests
	}
	for i := range c.Plan.Steps {
		c.Plan.Steps[i].Impose(c.Given)
	}
	if len(c.Plan.Steps) == 0 {
		return nil
	}
	return c.Plan.Normalize()
}

// fromRoot names a file so that it can be found again from any directory.
func (p *Proposer) fromRoot(path string) string {
	abs, err := filepath.Abs(path)
	if err != nil {
		return path
	}
	if dir, err := filepath.EvalSymlinks(filepath.Dir(abs)); err == nil {
		abs = filepath.Join(dir, filepath.Base(abs))
	}
	if rel, err := filepath.Rel(p.Repo.Root, abs); err == nil && filepath.IsLocal(rel) {
		return filepath.ToSlash(rel)
	}
	return abs
}

// locate undoes fromRoot.
func (p *Proposer) locate(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(p.Repo.Root, name)
}
