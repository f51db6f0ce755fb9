// Package agent is what the engine needs from a program that runs agents.
package agent

import (
	"context"
	"encoding/json"

	"belay/internal/config"
	"belay/internal/sandbox"
)

// Marker is in the environment of agents and their commands. It tells a belay
// that an agent starts that it must not start agents itself.
const Marker = "BELAY_AGENT=1"

// Backend runs threads. It is safe for concurrent use.
type Backend interface {
	// Describe makes no model call. It fails, naming the fix, if the backend
	// is missing, logged out, too old or blocked by a policy.
	Describe(ctx context.Context) (Info, error)
	// Open may start the thread's sandbox. Nothing else may use the scratch
	// directory of spec.Sandbox until the thread is closed.
	Open(ctx context.Context, spec Spec) (Thread, error)
	Close() error
}

// Info describes a backend.
type Info struct {
	Name     string `json:"name"`
	Version  string `json:"version,omitempty"`
	Provider string `json:"provider,omitempty"`
	Confines bool   `json:"confines"` // it enforces a sandbox.Policy
	Prewalk  bool   `json:"prewalk"`  // it honours Turn.Handoff
	// Online says that the agent's own program runs in the sandbox, so that its
	// commands have the network and its login whatever the policy says.
	Online bool `json:"online,omitempty"`

	Default config.Model `json:"-"` // what the user's own settings select
	Catalog []Listed     `json:"-"`
	Custom  bool         `json:"-"` // the provider may serve models that the catalog lacks
}

// Listed is a model of the backend's catalog.
type Listed struct {
	Name          string   `json:"name"`
	Efforts       []string `json:"efforts"`
	DefaultEffort string   `json:"default_effort"`
	Upgrade       string   `json:"upgrade,omitempty"`
	Hidden        bool     `json:"hidden,omitempty"`
}

// Spec describes a thread. No thread loads settings or AGENTS.md from its
// worktree, and none gets hooks or belay's own MCP tools.
type Spec struct {
	Confiner     sandbox.Confiner // runs the thread's commands
	Sandbox      sandbox.Policy   // the caller has prepared it; its Dir is the worktree
	Model        config.Model
	Instructions string   // the role's standing instructions, with any trusted AGENTS.md
	Isolated     bool     // a reader: no skills, MCP servers or sub-agents, not even by $name in a prompt
	Skills       []string // for Isolated: every SKILL.md in the worktree, relative to it
	Keep         bool     // store the thread, so that another process can resume it
	Resume       string   // continue this thread; if it is gone, start a new one with another ID
	Prewalk      bool     // a turn of this thread will have a Handoff
	Integrations []string // the only MCP servers and apps that it gets; without one, Open fails with an Integration fault
}

// WorkDir is where the thread's commands see the worktree.
func (s Spec) WorkDir() string { return s.Confiner.Path(s.Sandbox) }

// Thread is one conversation.
type Thread interface {
	ID() string
	// Turn returns once the turn has ended and the thread has no live commands,
	// whatever the outcome. Ending ctx interrupts the turn within a second and
	// returns the context's cause. A failure of the service is a *Fault.
	Turn(ctx context.Context, turn Turn) (answer string, err error)
	// Close unloads the thread. When it returns, no process of its sandbox is left.
	Close()
}

// Turn is one request to an agent.
type Turn struct {
	Prompt  string
	Model   config.Model
	Schema  json.RawMessage // strict JSON Schema of the answer, which the caller validates
	Handoff *Handoff
	Observe func(Activity) // called in order, never after Turn returns; may be nil
}

// Handoff makes a turn a prewalk: Turn.Model plans and makes the first edit,
// then Executor finishes on the same thread.
type Handoff struct {
	Executor config.Model
	Nudges   int
	Listed   bool // an earlier turn of the thread, which was cut short, made the to-do list
	// Edited reports whether the worktree differs from when the turn began. It
	// finds the edits that shell commands make.
	Edited func(context.Context) (bool, error)
}

// ActivityKind says what an Activity reports.
type ActivityKind string

// The kinds of activity.
const (
	Command   ActivityKind = "command" // Text has started
	Output    ActivityKind = "output"  // a command or tool ended; Text is its output
	Edit      ActivityKind = "edit"    // Paths, relative to the worktree, were patched
	Tool      ActivityKind = "tool"
	Message   ActivityKind = "message"
	Todo      ActivityKind = "todo"
	Notice    ActivityKind = "notice"  // a retry, or an optional MCP server that did not start
	Used      ActivityKind = "usage"   // Model spent Tokens more; sub-agents are included
	HandedOff ActivityKind = "handoff" // Model takes over
	Quota     ActivityKind = "quota"   // the service reported another Allowance
)

// Activity is something that an agent did.
type Activity struct {
	Kind      ActivityKind
	Text      string
	Paths     []string
	Model     string
	Tokens    Tokens
	Allowance Allowance `json:",omitzero"`
}

// Tokens is observed usage. Cached is a part of Input.
type Tokens struct {
	Input  int64 `json:"input"`
	Cached int64 `json:"cached"`
	Output int64 `json:"output"`
}

// Plus adds two counts.
func (t Tokens) Plus(u Tokens) Tokens {
	return Tokens{t.Input + u.Input, t.Cached + u.Cached, t.Output + u.Output}
}

// Total is what a token budget counts.
func (t Tokens) Total() int64 { return t.Input + t.Output }
