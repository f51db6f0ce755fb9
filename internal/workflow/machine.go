package workflow

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync"
	"time"

	"modernc.org/quickjs"

	"belay/internal/problem"
)

// machine is one pass through a script. It does nothing for the script but
// queue requests, so a host's slowness never counts as the script's time.
type machine struct {
	vm      *quickjs.VM
	jobs    chan func() error
	done    chan error
	script  Script
	program string
	limits  Limits
	budget  func() Budget
	names   *names
	meta    Meta
	listed  bool // meta holds every agent, as the script is declarative
	// metaOnly ends the pass, with errDescribed, once the script has declared itself.
	metaOnly   bool
	rehearsing bool // a declarative script need not run, as it lists its agents

	requests  []request
	notes     []note
	counts    counts
	waiting   int // bytes held by requests not yet answered
	computing time.Duration

	result json.RawMessage // set once the script has returned
	err    error

	mu        sync.Mutex // held while the script calls out
	abandoned bool       // the interpreter would not stop, and may change nothing more
}

type counts struct{ agents, steps, lookups, logs, phases int }

// request is a promise that the script holds. It has an agent, a step or else a path.
type request struct {
	promise, size int
	agent         *AgentCall
	step          *StepCall
	path          string  // for lines()
	span          *string // for changes()
}

// note is the start of a phase, or a line for the log.
type note struct {
	phase bool
	text  string
}

// answer settles a request: with a value, or with why it failed.
type answer struct {
	request
	value json.RawMessage
	err   error
}

var errDescribed = errors.New("the script has described itself")

func newMachine(script Script, limits Limits, budget func() Budget) (*machine, error) {
	if len(script.Source) > MaxScriptBytes {
		return nil, script.tooLarge()
	}
	if strings.TrimSpace(plainSource(script.Source)) == "" {
		return nil, problem.New(problem.Usage, "%s is empty", script.place())
	}
	vm, err := quickjs.NewVM()
	if err != nil {
		return nil, err
	}
	limits.Memory, limits.CPU = cmp.Or(limits.Memory, defaultMemory), cmp.Or(limits.CPU, defaultCPU)
	vm.SetMemoryLimit(uintptr(limits.Memory))
	vm.SetGCThreshold(uintptr(limits.Memory / 64)) // a short script never needs the collector
	vm.SetCanBlock(false)
	m := &machine{
		vm: vm, jobs: make(chan func() error), done: make(chan error, 1),
		script: script, limits: limits, budget: budget, names: newNames(limits.IDs),
		meta: Meta{Name: script.Name, Concurrency: DefaultConcurrency, MaxAgents: DefaultAgents},
	}
	go m.interpret()
	return m, nil
}

// start runs the script until it first waits.
func (m *machine) start(ctx context.Context, args json.RawMessage) error {
	args = json.RawMessage(cmp.Or(strings.TrimSpace(string(args)), "{}"))
	if err := json.Unmarshal(args, new(json.RawMessage)); err != nil {
		return problem.New(problem.Usage, `--args must be JSON, such as '{"areas": ["auth"]}': %w`, err)
	}
	runtime, err := files.ReadFile("js/runtime.js")
	if err == nil {
		err = m.vm.RegisterHostFunc("$host", m.receive)
	}
	if err != nil {
		return err
	}
	return m.compute(ctx, func() error {
		if _, err := m.vm.Call("eval", string(runtime)); err != nil {
			return err
		}
		if _, err := m.vm.Call("$belay.setArgs", string(args)); err != nil {
			return err
		}
		program, code, err := compile(m.vm, m.script.Source)
		if err != nil {
			return err
		}
		m.program = program
		_, err = m.vm.EvalBytecode(code)
		return err
	})
}

// settle runs the script on from an answer until it waits again.
func (m *machine) settle(ctx context.Context, a answer) error {
	m.waiting -= a.size
	return m.compute(ctx, func() (err error) {
		if a.err != nil {
			_, err = m.vm.Call("$belay.reject", a.promise, a.callID(), a.err.Error())
		} else {
			_, err = m.vm.Call("$belay.resolve", a.promise, cmp.Or(string(a.value), "null"))
		}
		return err
	})
}

func (r request) callID() string {
	if r.step != nil {
		return r.step.ID
	}
	return r.agent.ID
}
