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

// maxRounds bounds a rehearsal, as a loop that waits for the right answer never ends on placeholders.
const maxRounds = 40

// Inspect validates a script and previews it. It rehearses the script with
// placeholders for answers, so it sees only the branches that those take.
func Inspect(ctx context.Context, script Script, args json.RawMessage) (Meta, error) {
	m, err := newMachine(script, Limits{}, noBudget)
	if err != nil {
		return Meta{}, err
	}
	defer m.close()
	m.rehearsing = true
	r := rehearsal{machine: m}
	err = r.play(ctx, args)
	if f, ok := errors.AsType[*fault](err); ok {
		err = r.excuse(f, len(args) == 0)
	}
	if err != nil {
		return Meta{}, err
	}
	meta := m.meta
	for i := range meta.Phases {
		// Real answers may lead to calls that placeholders did not.
		p := &meta.Phases[i]
		p.Open = p.Open || (r.guessed && (i == len(meta.Phases)-1 || len(p.Agents) == 0 && !p.Steps))
	}
	meta.Writes = m.counts.steps > 0 || callsStep(m.vm, m.program)
	return meta, nil
}

// describe runs a script only as far as its description.
func describe(ctx context.Context, script Script) (string, error) {
	m, err := newMachine(script, Limits{}, noBudget)
	if err != nil {
		return "", err
	}
	defer m.close()
	m.metaOnly = true
	err = m.start(ctx, nil)
	if f, ok := errors.AsType[*fault](err); ok && !f.wantsArgs() {
		return "", f.problem(script, problem.Usage)
	} else if !ok && err != nil && !errors.Is(err, errDescribed) {
		return "", err
	}
	return m.meta.Description, nil
}

func noBudget() Budget { return Budget{Tokens: new(int64)} }

type rehearsal struct {
	*machine
	guessed bool // the script has had a placeholder
	current string
}

func (r *rehearsal) play(ctx context.Context, args json.RawMessage) error {
	err := r.start(ctx, args)
	if r.listed && err == nil {
		r.nameListed()
		return nil
	}
	for round := 0; ; round++ {
		requests := r.record()
		switch {
		case err != nil:
			return err
		case len(requests) == 0 && r.result == nil:
			return neverSettles()
		case len(requests) == 0 || round == maxRounds:
			return nil
		}
		r.guessed = true
		for i := 0; i < len(requests) && err == nil; i++ {
			err = r.settle(ctx, answer{request: requests[i], value: placeholder(requests[i])})
		}
	}
}

// nameListed gives a declarative script's agents the ids that they will run under.
func (r *rehearsal) nameListed() {
	ids := newNames(nil)
	for _, p := range r.meta.Phases {
		for i, a := range p.Agents {
			p.Agents[i].ID = ids.call(nil, a.Label, p.ID, "").ID
			r.meta.addModel(a.Model)
		}
	}
}

// record adds to the preview what the script has asked for, and takes those requests.
func (r *rehearsal) record() []request {
	for _, n := range r.notes {
		if n.phase {
			r.current = r.meta.phase(n.text).ID
		}
	}
	requests := r.requests
	r.notes, r.requests = nil, nil
	for _, request := range requests {
		if call := request.step; call != nil {
			r.meta.phase(call.Phase).Steps = true
			r.meta.addModel(call.Step.Model)
		} else if call := request.agent; call != nil {
			p := r.meta.phase(call.Phase)
			if p.Open = r.guessed; !p.Open {
				p.Agents = append(p.Agents, Planned{ID: call.ID, Label: call.Label, Model: call.Model, Effort: call.Effort})
			}
			r.meta.addModel(call.Model)
		}
	}
	return requests
}

// excuse makes a notice of a fault that real answers or arguments might not cause.
func (r *rehearsal) excuse(f *fault, noArgs bool) error {
	err := f.problem(r.script, problem.Usage)
	switch {
	case !r.guessed && !r.abandoned && noArgs && f.wantsArgs():
		r.meta.MissingArgs = f.Missing
		r.meta.Notices = append(r.meta.Notices, fmt.Sprintf("the script was checked only as far as line %d, as it needs --args with %s",
			f.at(), text.List(f.Missing, 5)))
	case r.guessed && !r.abandoned && !slices.Contains([]string{misuse, "ReferenceError"}, f.Name):
		r.meta.Notices = append(r.meta.Notices, "with placeholders for answers, the script stopped at "+err.Error())
	default:
		return err
	}
	r.meta.phase(r.current).Open = true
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
