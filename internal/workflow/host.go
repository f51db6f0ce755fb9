// Package workflow runs workflow scripts: JavaScript that directs many agents,
// and that reaches nothing outside its interpreter but a Host.
package workflow

import (
	"context"
	"encoding/json"
	"time"

	"belay/internal/plan"
	"belay/internal/redact"
	"belay/internal/schema"
)

// The limits of a script.
const (
	MaxScriptBytes     = 1 << 20
	MaxConcurrency     = 64
	MaxAgents          = 2000
	DefaultConcurrency = 16
	DefaultAgents      = 1000

	defaultMemory   = 256 << 20
	defaultCPU      = 3 * time.Second
	totalCPUFactor  = 10 // a whole run may compute for this many times Limits.CPU
	maxMessageBytes = 16 << 20
	maxPromptRunes  = 1 << 20 // Codex refuses more
	maxLookups      = 20_000
	maxLogLines     = 5000
	maxLogRunes     = 4000
	maxPhaseChanges = 10_000
)

// Host carries out what a script asks for.
//
// Agent, Step, Lines and Changes are called on their own goroutines, and the other
// methods one at a time. A *Failed error rejects just that call. Any other
// ends the run: calls under way are left to finish if its kind is
// problem.Paused, since they are paid for, and are cancelled otherwise.
type Host interface {
	// Agent returns what call.Schema accepted or, with no schema, a JSON string.
	Agent(ctx context.Context, call AgentCall) (json.RawMessage, error)
	// Step returns a StepResult once the step has its gate. The host adds the
	// approved checks, and limits how many steps work at once. A step that is
	// blocked, or is outside the approved scope, is a *Failed.
	Step(ctx context.Context, call StepCall) (json.RawMessage, error)
	// Queue names calls of Agent that will be made once others have returned.
	Queue(calls []Call)
	Phase(title string)
	Log(text string)
	Budget() Budget
	// Lines counts the lines of a file at the run's tip. The path is clean,
	// relative to the root and inside it. So that a replay sees what the first
	// pass saw, the tip is the run's base until a Step of this pass has returned.
	Lines(ctx context.Context, path string) (n int, exists bool, err error)
	// Changes resolves FROM..TO, or FROM alone up to the run's base, or with ""
	// the commits since the latest tag before that. It is nil if there is no such range.
	Changes(ctx context.Context, span string) (*Changes, error)
}

// Changes is what changes() returns to a script.
type Changes struct {
	Base  string   `json:"base"` // the merge base of the range's ends
	Tip   string   `json:"tip"`
	Files []string `json:"files"`
}

// Call identifies a call of agent() or step().
type Call struct {
	// Key digests the call's content and how often that content came before.
	// A result recorded under it may be replayed.
	Key string
	// ID is readable, unique in the run, and valid as a step's id.
	ID    string
	Label string // the script's own name for the call, if any
	Phase string
}

// AgentCall asks for one read-only agent.
type AgentCall struct {
	Call
	Prompt        string
	Schema        *schema.Schema // nil for an answer in text
	Model, Effort string         // the script's choice; see ModelMap.Choose
}

// StepCall asks for one gated change.
type StepCall struct {
	Call
	// Step is not normalized and has no checks. An empty scope means all of the approved one.
	Step plan.Step
	// Likely widens the scope: by these paths, or if one is not allowed, to all of the approved one.
	Likely []string
}

// StepResult is what step() returns to a script.
type StepResult struct {
	ID       string   `json:"id"`
	Commit   string   `json:"commit"`
	Attempts int      `json:"attempts"`
	SetAside []string `json:"set_aside,omitempty"`
}

// Failed is the failure of one call, which a script may handle.
type Failed struct{ Reason string }

func (f *Failed) Error() string { return f.Reason }

// Budget is what a run has spent, and may. A limit of zero is no limit.
type Budget struct {
	Ops       int    `json:"ops"`
	MaxOps    int    `json:"maxOps"`
	Tokens    *int64 `json:"tokens"` // nil when unknown
	MaxTokens int64  `json:"maxTokens"`
}

// Limits bound one pass through a script. A zero field takes the script's own value, or the default.
type Limits struct {
	Concurrency int           // agents at once
	Agents      int           // agents in all, replayed ones included
	Memory      int           // bytes
	CPU         time.Duration // CPU time without waiting for a call

	// IDs gives, by key, the ids from earlier passes of the same run. Those
	// calls keep them and no other gets one, whatever order calls now come in.
	IDs map[string]string
	// Redactor keeps secrets out of new ids. The default knows only those of the environment.
	Redactor *redact.Redactor
}
