package attempt

import (
	"context"
	"errors"
	"sync"

	"belay/internal/agent"
	"belay/internal/backends"
	"belay/internal/cleanroom"
	"belay/internal/commitinfo"
	"belay/internal/config"
	"belay/internal/git"
	"belay/internal/plan"
	"belay/internal/prompt"
	"belay/internal/redact"
	"belay/internal/run"
	"belay/internal/secrets"
	"belay/internal/workspace"
)

// Machine is what a Local executor works with.
type Machine struct {
	Repo     *git.Repo
	Pool     *workspace.Pool
	Rooms    *cleanroom.Host
	Backends *backends.Registry
	Commits  *commitinfo.Cache
	Secrets  *secrets.Finder
	// SpareSlot is as in cleanroom.Output.
	SpareSlot func() (release func(), ok bool)
	// ChecksElsewhere, if set, reports checks that another machine will run, so that this one need not try them on the base.
	ChecksElsewhere func(context.Context, cleanroom.Terms, []plan.Check) bool
}

// Local is the Executor for this machine. It also runs the turns that are no part of an attempt.
type Local struct {
	machine Machine
	logs    string
	started func(cleanroom.Progress)

	mu           sync.Mutex
	environments map[string]*environment // by the digest of their terms
	sessions     map[string]*session     // by step
}

var _ Executor = (*Local)(nil)

// NewLocal keeps logs in a directory, and calls started for each setup command and check.
func NewLocal(machine Machine, logs string, started func(cleanroom.Progress)) *Local {
	return &Local{machine: machine, logs: logs, started: started, environments: map[string]*environment{}, sessions: map[string]*session{}}
}

// environment is what all requests with the same terms share.
type environment struct {
	terms    cleanroom.Terms
	env      *cleanroom.Env
	readers  *cleanroom.ReaderPool
	redactor *redact.Redactor
}

func (l *Local) environmentFor(ctx context.Context, terms cleanroom.Terms) (*environment, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	key := run.Digest(terms)
	if s := l.environments[key]; s != nil {
		return s, nil
	}
	redactor := l.machine.Secrets.Redactor(terms.Base, terms.Copy)
	env, err := l.machine.Rooms.Env(ctx, terms, cleanroom.Output{Logs: l.logs, Redactor: redactor, Started: l.started, SpareSlot: l.machine.SpareSlot})
	if err != nil {
		return nil, err
	}
	l.environments[key] = &environment{terms: terms, env: env, readers: env.NewReaderPool(), redactor: redactor}
	return l.environments[key], nil
}

// Execute implements Executor.
func (l *Local) Execute(ctx context.Context, req Request, report Reporter) (Result, error) {
	if req.Check != nil && req.Check.Apart {
		return l.checkApart(ctx, req)
	}
	s, err := l.sessionFor(ctx, req)
	if err == nil {
		err = s.confirmSnapshot() // A further request comes only once the last result is journaled.
	}
	if err != nil {
		return Result{}, err
	}
	switch {
	case req.Work != nil:
		checks := req.Work.Change.Task.Step.Checks
		if elsewhere := l.machine.ChecksElsewhere; elsewhere == nil || !elsewhere(ctx, req.Terms.Room, checks) {
			s.room.Expect(checks)
		}
		return s.work(ctx, *req.Work, report)
	case req.Assign != nil:
		return s.assign(ctx, *req.Assign)
	case req.Collect != nil:
		return s.collect(ctx, *req.Collect)
	case req.Retake != nil:
		return s.retake(ctx, *req.Retake)
	case req.Check != nil:
		return s.check(ctx, *req.Check)
	case req.Review != nil:
		return s.review(ctx, *req.Review, report)
	}
	return Result{}, errors.New("the request has no stage")
}

// Finish implements Executor. Unfinished work in the step's worktree is saved to its PartialRef.
func (l *Local) Finish(step string, how Standing) (err error) {
	l.mu.Lock()
	s := l.sessions[step]
	delete(l.sessions, step)
	l.mu.Unlock()
	if s == nil {
		return nil
	}
	s.cancel()
	s.worker.close()
	if how.LastRef == s.unconfirmed {
		err = s.confirmSnapshot()
	}
	if how.GatedTree != "" {
		err = errors.Join(err, s.room.Keep(how.GatedTree))
	}
	s.room.Release()
	if s.tree != nil {
		s.tree.Release()
	}
	return err
}

// Close ends background work, and gives back the readers' worktrees. No request may be under way.
func (l *Local) Close() {
	for _, s := range l.environments {
		s.env.Close()
		s.readers.Close()
	}
}

// newConversation prepares a role's thread. Only a worker's is kept, or gets the user's skills and servers.
func (l *Local) newConversation(ctx context.Context, shared *environment, backend string, role run.Role, spec agent.Spec, setUp bool) (*conversation, error) {
	base, err := l.machine.Commits.Get(ctx, shared.terms.Base)
	if err != nil {
		return nil, err
	}
	p := spec.Sandbox
	spec.Instructions = prompt.Instructions(role, base.AgentsMD, prompt.Surroundings{
		Confined: !p.Off, Network: p.Network, Ports: config.PortNames(p.Ports), Readable: p.Readable, Writable: p.Writable,
		HasSetup: len(shared.terms.Setup) > 0, SetUp: setUp,
	})
	spec.Confiner = shared.env.Confiner()
	spec.Keep = role == run.Worker || role == inCheckout
	spec.Isolated = !spec.Keep
	return &conversation{backend: l.machine.Backends.Get(ctx, backend), spec: spec, logs: l.logs, redactor: shared.redactor}, nil
}
