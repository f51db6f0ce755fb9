package workflow

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"modernc.org/quickjs"

	"belay/internal/problem"
)

// interpreter makes one pass through a script. When the script calls agent() or the like,
// it only queues a request, so a slow host never counts against the script's CPU limit.
type interpreter struct {
	vm          *quickjs.VM
	jobs        chan func() error
	done        chan error
	cpu         func() time.Duration // the CPU time of the thread that runs the jobs
	script      Script
	program     string
	limits      Limits
	budget      func() Budget
	names       *callNamer
	meta        Meta
	declarative bool // meta holds every agent, as the script is declarative
	// metaOnly ends the pass, with errMetaDeclared, once the script has declared itself.
	metaOnly bool
	isDryRun bool // a declarative script then only lists its agents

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

// request is a promise that the script holds. It is for an agent, a step, a span or a path.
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

// answer is the host's reply to a request: a value, or why there is none.
type answer struct {
	request
	value json.RawMessage
	err   error
}

var errMetaDeclared = errors.New("the script has described itself")

func newInterpreter(script Script, limits Limits, budget func() Budget) (*interpreter, error) {
	if len(script.Source) > MaxScriptBytes {
		return nil, script.tooLarge()
	}
	if strings.TrimSpace(normalizeSource(script.Source)) == "" {
		return nil, problem.New(problem.Usage, "%s is empty", script.displayName())
	}
	vm, err := quickjs.NewVM()
	if err != nil {
		return nil, fmt.Errorf("cannot start the JavaScript interpreter: %w", err)
	}
	limits.Memory, limits.CPU = cmp.Or(limits.Memory, defaultMemory), cmp.Or(limits.CPU, defaultCPU)
	vm.SetMemoryLimit(uintptr(limits.Memory))
	vm.SetGCThreshold(uintptr(limits.Memory / 64)) // a short script never needs the collector
	vm.SetCanBlock(false)
	m := &interpreter{
		vm: vm, jobs: make(chan func() error), done: make(chan error, 1),
		script: script, limits: limits, budget: budget, names: newCallNamer(limits.IDs, limits.Redactor),
		meta: Meta{Name: script.Name, Concurrency: DefaultConcurrency, MaxAgents: DefaultAgents},
	}
	clock := make(chan func() time.Duration)
	go m.runJobs(clock)
	m.cpu = <-clock
	return m, nil
}

// start runs the script until it first waits.
func (m *interpreter) start(ctx context.Context, args json.RawMessage) error {
	args = json.RawMessage(cmp.Or(strings.TrimSpace(string(args)), "{}"))
	if err := json.Unmarshal(args, new(json.RawMessage)); err != nil {
		return problem.New(problem.Usage, `--args must be JSON, such as '{"areas": ["auth"]}': %w`, err)
	}
	runtime, err := files.ReadFile("js/runtime.js")
	if err == nil {
		err = m.vm.RegisterHostFunc("$host", m.receive)
	}
	if err != nil {
		return fmt.Errorf("cannot load the workflow runtime: %w", err)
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

// deliver resolves or rejects a request's promise, and runs the script until it waits again.
func (m *interpreter) deliver(ctx context.Context, a answer) error {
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
