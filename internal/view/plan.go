package view

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"belay/internal/agent"
	"belay/internal/config"
	"belay/internal/detect"
	"belay/internal/plan"
	"belay/internal/run"
	"belay/internal/text"
)

// Plan shows all that an approval would bind. Nothing in it is shortened.
func Plan(r *run.Run, style Style) string {
	c, p := r.Contract, &page{Style: style}
	p.linef("%s", style.Bold(strings.TrimSpace("Plan "+r.ID)))
	p.field(0, "Goal", c.Plan.Goal)
	if c.Source != nil {
		p.field(0, "From", c.Source.Path+" (sha256 "+text.Short(c.Source.SHA256)+")")
	}
	switch {
	case c.InPlace:
		p.field(0, "In place", "This edits your checkout itself. There are no gates: nothing is checked, reviewed or committed.")
	case c.Workflow != nil:
		p.workflow(c)
	case c.Unplanned():
		p.field(0, "Steps", "The planner will propose them.")
	default:
		p.steps(r)
	}
	if c.Workflow == nil {
		p.field(0, "Final", checkLines(c.Plan.Checks)...)
	}
	p.field(0, "Done", c.Plan.Done...)
	for _, line := range c.Lines() {
		p.field(0, line.Label, line.Text...)
	}
	p.terms(r)
	if len(c.Plan.Steps) > 0 || c.Workflow != nil && !c.ReadOnly() {
		p.field(0, "Note", plan.ProtectedNote)
	}
	p.field(0, "Note", r.Notices...)
	if len(r.Changes) > 0 {
		p.linef("")
		p.field(0, "Changed", r.Changes...)
	}
	return p.String()
}

func (p *page) steps(r *run.Run) {
	c := r.Contract
	levels, after := c.Plan.Levels(), c.Plan.After()
	if len(c.Plan.Steps) > 1 {
		waves := make([]string, len(levels))
		for i, level := range levels {
			waves[i] = strings.Join(level, " | ")
			if i > 0 {
				waves[i] = "-> " + waves[i]
			}
		}
		p.field(0, "Order", waves...)
	}
	for _, id := range slices.Concat(levels...) {
		s, title := r.Step(id), "Step "+id
		if s.Gate != nil {
			p.linef("\n  %s %s", p.Bold(title), p.Tint(Good, "is gated"))
			continue
		}
		p.linef("\n  %s", p.Bold(title))
		if s.Goal != c.Plan.Goal {
			p.field(2, "Goal", s.Goal)
		}
		p.field(2, "After", whole(after[id]))
		p.field(2, "Scope", whole(s.Scope))
		p.field(2, "Forbid", whole(s.Forbid))
		p.field(2, "Check", checkLines(s.Checks)...)
		p.field(2, "Done", s.Done...)
		p.field(2, "Also", conditions(s.Step)...)
		if c.Prewalks(s.Step) {
			p.field(2, "Model", Model(c.Prewalk.Planner)+", then "+Model(s.WorkerModel))
		} else if s.WorkerModel != c.Models.Worker {
			p.field(2, "Model", Model(s.WorkerModel))
		}
	}
	p.linef("")
}

func conditions(s plan.Step) []string {
	var lines []string
	add := func(holds bool, line string) {
		if holds {
			lines = append(lines, line)
		}
	}
	add(s.Human, "human gate: a person approves it")
	add(s.Network, "its worker may reach the network")
	add(s.Prove, "its tests must fail without the rest of the change")
	add(s.Tests == plan.TestsAsk, "a change to tests waits for a person")
	add(s.Tests == plan.TestsAddOnly, "existing tests are frozen")
	add(s.Tests == plan.TestsNever, "no test may change")
	add(len(s.Integrations) > 0, "needs the MCP servers "+whole(s.Integrations))
	return lines
}

func checkLines(checks []plan.Check) []string {
	lines := make([]string, len(checks))
	for i, c := range checks {
		lines[i] = c.Run
		if c.Timeout > 0 {
			lines[i] += "  (within " + text.Duration(time.Duration(c.Timeout)*time.Second) + ")"
		}
	}
	return lines
}

func (p *page) workflow(c run.Contract) {
	w := c.Workflow
	p.field(0, "Script", w.Origin)
	p.field(0, "Args", string(w.Args))
	p.field(0, "Phases", w.Outline...)
	p.field(0, "Agents", fmt.Sprintf("read-only; at most %d, and %d at once", w.MaxAgents, w.Concurrency))
	p.field(0, "Scope", whole(w.Scope))
	p.field(0, "Forbid", whole(c.Given.Forbid))
	p.field(0, "Check", checkLines(c.Plan.Checks)...)
	p.field(0, "Also", conditions(c.Given)...)
}

func (p *page) terms(r *run.Run) {
	c := r.Contract
	if !c.InPlace {
		base := c.Base.Short()
		if r.Onto != "" {
			base += " (" + strings.TrimPrefix(r.Onto, "refs/heads/") + ")"
		}
		if len(c.Dirty) > 0 {
			base += ", with your uncommitted " + whole(c.Dirty)
		}
		p.field(0, "Base", base)
	}
	p.field(0, "Branch", r.Branch)
	p.field(0, "Setup", detect.Labels(c.Setup)...)
	if slices.ContainsFunc(c.Downloads, func(d detect.Download) bool { return d.Logins }) {
		p.field(0, "Downloads", "may use your registry logins, and run no install scripts")
	}
	p.field(0, "Copy", text.List(c.Copy, 50))
	p.field(0, "Protected", whole(c.Protected))
	p.field(0, "Sensitive", whole(c.Sensitive))
	p.field(0, "Models", models(c)...)
	backends := []string{backend(c.Backend)}
	if c.ReviewBackend.Name != c.Backend.Name {
		backends = append(backends, "review by "+backend(c.ReviewBackend))
	}
	p.field(0, "Backend", backends...)
	p.field(0, "Sandbox", sandboxLine(c))
	if !c.Sandbox.Off {
		p.field(0, "Ports", whole(config.PortNames(c.Sandbox.Ports)))
		p.field(0, "Readable", readable(c)...)
	}
	p.field(0, "Suffix", c.Suffix)
	p.field(0, "Budget", budget(r))
}

func models(c run.Contract) []string {
	var lines []string
	if c.Unplanned() {
		lines = append(lines, "planner "+Model(c.Models.Planner))
	}
	if c.Workflow != nil {
		lines = append(lines, "agents "+Model(c.Models.Agent))
		if len(c.Workflow.Models) > 0 && c.Choice.Model.Name == "" {
			lines = append(lines, "the script names "+whole(c.Workflow.Models))
		}
		for _, key := range slices.Sorted(maps.Keys(c.Choice.Map)) {
			lines = append(lines, key+" "+c.Choice.Map[key])
		}
	}
	if c.ReadOnly() {
		return lines
	}
	if c.Choice.Prewalk {
		lines = append(lines, "prewalk "+Model(c.Prewalk.Planner)+", then "+Model(c.Prewalk.Executor))
	} else if c.Backend.Name != run.Manual {
		lines = append(lines, "worker "+Model(c.Models.Worker))
	}
	if c.InPlace {
		return lines
	}
	if c.Prewalk != nil && c.Prewalk.Escalate {
		lines = append(lines, "last repair "+Model(c.Prewalk.Planner))
	}
	return append(lines, "reviewer "+Model(c.Models.Reviewer))
}

func backend(info agent.Info) string {
	line := strings.TrimSpace(info.Name + " " + info.Version)
	if info.Provider != "" {
		line += ", provider " + info.Provider
	}
	switch {
	case info.Name == run.Manual:
		line += ": you edit the worktree, outside any sandbox"
	case info.Online:
		line += ": its commands are in the sandbox, but have the network and its login"
	case !info.Confines:
		line += ": it cannot confine its agent, which can do whatever you can"
	}
	if !info.Prewalk && info.Name != run.Manual {
		line += "; no prewalk"
	}
	return line
}

func sandboxLine(c run.Contract) string {
	s := c.Sandbox
	if s.Off {
		return "OFF: agents' commands and checks can do whatever you can"
	}
	parts := []string{cmp.Or(c.Isolation.Confiner, "on") + "; no outside network"}
	if len(c.Setup) > 0 {
		parts[0] += " but for setup"
	}
	if c.Isolation.HostLoopback {
		parts = append(parts, "this machine's loopback is open")
	}
	for _, extra := range []struct {
		name  string
		items []string
	}{{"also writable: ", s.Writable}, {"also hidden: ", s.Deny}, {"variables passed: ", s.PassEnv}} {
		if len(extra.items) > 0 {
			parts = append(parts, extra.name+whole(extra.items))
		}
	}
	if s.UnixSockets {
		parts = append(parts, "Unix sockets are open")
	}
	return strings.Join(parts, "; ")
}

// readable lists the paths outside the repository that commands may read, other than toolchains.
func readable(c run.Contract) []string {
	lines := slices.Clone(c.Sandbox.Readable)
	for _, path := range c.Dependencies {
		lines = append(lines, path+" (a local dependency)")
	}
	return lines
}

func budget(r *run.Run) string {
	c, b := r.Contract, r.Contract.Budget
	var parts []string
	if !c.Unplanned() || b.OpsFixed {
		parts = append(parts, text.Count(r.MaxOps(), "operation"))
	}
	if !c.ReadOnly() && !c.InPlace {
		parts = append(parts, text.Count(b.Repairs, "repair")+" a step")
		if len(c.Plan.Steps) != 1 {
			parts = append(parts, text.Count(b.Parallel, "step")+" at once")
		}
	}
	if b.Tokens > 0 {
		parts = append(parts, text.Tokens(b.Tokens)+" tokens")
	}
	return strings.Join(append(parts, text.Duration(b.Time())+" of active time"), ", ")
}
