package workflow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"belay/internal/problem"
	"belay/internal/text"
)

// maxRounds bounds a dry run, because a loop that waits for the right answer never ends on placeholders.
const maxRounds = 40

// Inspect validates a script and previews it. It runs the script with
// placeholders for answers, so it sees only the branches that those take.
func Inspect(ctx context.Context, script Script, args json.RawMessage) (Meta, error) {
	m, err := newInterpreter(script, Limits{}, noBudget)
	if err != nil {
		return Meta{}, err
	}
	defer m.close()
	m.isDryRun = true
	r := dryRun{pass: m}
	err = r.run(ctx, args)
	if f, ok := errors.AsType[*scriptError](err); ok {
		err = r.downgrade(f, len(args) == 0)
	}
	if err != nil {
		return Meta{}, err
	}
	meta := m.meta
	for i := range meta.Phases {
		// Real answers may lead to calls that placeholders did not.
		p := &meta.Phases[i]
		p.Open = p.Open || (r.usedPlaceholder && (i == len(meta.Phases)-1 || len(p.Agents) == 0 && !p.Steps))
	}
	meta.Writes = m.counts.steps > 0 || callsStep(m.vm, m.program)
	return meta, nil
}

// describe runs a script only as far as its description.
func describe(ctx context.Context, script Script) (string, error) {
	m, err := newInterpreter(script, Limits{}, noBudget)
	if err != nil {
		return "", err
	}
	defer m.close()
	m.metaOnly = true
	err = m.start(ctx, nil)
	if f, ok := errors.AsType[*scriptError](err); ok && !f.wantsArgs() {
		return "", f.problem(script, problem.Usage)
	} else if !ok && err != nil && !errors.Is(err, errMetaDeclared) {
		return "", err
	}
	return m.meta.Description, nil
}

func noBudget() Budget { return Budget{Tokens: new(int64)} }

// dryRun answers every request with a placeholder, and records the calls in the script's Meta.
type dryRun struct {
	pass            *interpreter
	usedPlaceholder bool
	phase           string // the current one
}

func (r *dryRun) run(ctx context.Context, args json.RawMessage) error {
	err := r.pass.start(ctx, args)
	if r.pass.declarative && err == nil {
		r.nameDeclared()
		return nil
	}
	for round := 0; ; round++ {
		requests := r.record()
		switch {
		case err != nil:
			return err
		case len(requests) == 0 && r.pass.result == nil:
			return deadlockError()
		case len(requests) == 0 || round == maxRounds:
			return nil
		}
		r.usedPlaceholder = true
		for i := 0; i < len(requests) && err == nil; i++ {
			err = r.pass.deliver(ctx, answer{request: requests[i], value: placeholder(requests[i])})
		}
	}
}

// nameDeclared gives a declarative script's agents the ids that they will run under.
func (r *dryRun) nameDeclared() {
	ids := newCallNamer(nil, r.pass.names.redactor)
	for _, p := range r.pass.meta.Phases {
		for i, a := range p.Agents {
			p.Agents[i].ID = ids.call(nil, a.Label, p.ID, "").ID
			r.pass.meta.addModel(a.Model)
		}
	}
}

// record adds to the preview what the script has asked for, and takes those requests.
func (r *dryRun) record() []request {
	for _, n := range r.pass.notes {
		if n.phase {
			r.phase = r.pass.meta.phase(n.text).ID
		}
	}
	requests := r.pass.requests
	r.pass.notes, r.pass.requests = nil, nil
	for _, request := range requests {
		if call := request.step; call != nil {
			r.pass.meta.phase(call.Phase).Steps = true
			r.pass.meta.addModel(call.Step.Model)
		} else if call := request.agent; call != nil {
			p := r.pass.meta.phase(call.Phase)
			p.Open = r.usedPlaceholder
			if !p.Open {
				p.Agents = append(p.Agents, Planned{ID: call.ID, Label: call.Label, Model: call.Model, Effort: call.Effort})
			}
			r.pass.meta.addModel(call.Model)
		}
	}
	return requests
}

// downgrade turns an error into a notice if real answers or arguments might not cause it.
func (r *dryRun) downgrade(f *scriptError, noArgs bool) error {
	err := f.problem(r.pass.script, problem.Usage)
	switch {
	case !r.usedPlaceholder && !r.pass.abandoned && noArgs && f.wantsArgs():
		r.pass.meta.MissingArgs = f.Missing
		r.pass.meta.Notices = append(r.pass.meta.Notices, fmt.Sprintf("the script was checked only as far as line %d, as it needs --args with %s",
			f.lineNumber(), text.List(f.Missing, 5)))
	case r.usedPlaceholder && !r.pass.abandoned && !slices.Contains([]string{usageErrorClass, "ReferenceError"}, f.Name):
		r.pass.meta.Notices = append(r.pass.meta.Notices, "with placeholders for answers, the script stopped at "+err.Error())
	default:
		return err
	}
	r.pass.meta.phase(r.phase).Open = true
	return nil
}

func placeholder(r request) json.RawMessage {
	switch {
	case r.step != nil:
		return fmt.Appendf(nil, `{"id": %q, "commit": "%040d", "attempts": 1}`, r.step.ID, 0)
	case r.span != nil:
		return fmt.Appendf(nil, `{"base": "%040d", "tip": "%040d", "files": ["example"]}`, 0, 1)
	case r.agent == nil:
		return json.RawMessage(`100`)
	case r.agent.Schema != nil:
		return r.agent.Schema.Example()
	}
	return json.RawMessage(`"example"`)
}
