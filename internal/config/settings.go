// Package config is the only reader and writer of belay's settings files.
package config

import "time"

// Settings are the layers merged: defaults, the user's file, the repository's
// belay.toml, the user's file for that repository, then the environment.
type Settings struct {
	// A repository may set these.
	Checks    []string `toml:"checks" json:"checks"`
	Required  []string `toml:"required" json:"required"` // always run in the final gate; layers add up
	Format    []string `toml:"format" json:"format"`     // commands whose edits become part of a snapshot
	Allow     []string `toml:"allow" json:"allow"`       // caveats that verify accepts; only belay.toml may set it
	Setup     []string `toml:"setup" json:"setup"`       // nil: propose what the lock files imply
	Copy      []string `toml:"copy" json:"copy"`
	Protected []string `toml:"protected" json:"protected"` // in scope only when named literally; layers add up
	Sensitive []string `toml:"sensitive" json:"sensitive"` // a change here waits for a person; layers add up
	Commit    Commit   `toml:"commit" json:"commit"`
	Review    Review   `toml:"review" json:"review"`
	Models    Models   `toml:"models" json:"models"`
	Prewalk   Prewalk  `toml:"prewalk" json:"prewalk"`

	// Only the user may set these.
	Profile       string        `toml:"profile" json:"profile"`
	Sandbox       Sandbox       `toml:"sandbox" json:"sandbox"`
	Runners       Runners       `toml:"runners" json:"runners,omitzero"`
	Backend       string        `toml:"backend" json:"backend"`
	ReviewBackend string        `toml:"review_backend" json:"review_backend"`
	Codex         string        `toml:"codex" json:"codex"` // the Codex program
	ACP           []string      `toml:"acp" json:"acp"`     // the command of an Agent Client Protocol agent
	SigningKey    string        `toml:"signing_key" json:"signing_key"`
	UpdateSource  string        `toml:"update_source" json:"update_source"`
	Notify        []string      `toml:"notify" json:"notify"`             // a command that is run when a run needs the user
	IdleTimeout   time.Duration `toml:"idle_timeout" json:"idle_timeout"` // how long a turn may be silent; zero is belay's default
}

// Commit is how belay's commits are made.
type Commit struct {
	Signoff bool `toml:"signoff" json:"signoff,omitempty"`
}

// The kinds of caveat that make verify fail unless they are allowed.
const (
	SandboxOff    = "sandbox-off"
	Unconfined    = "unconfined"
	KnownFailures = "known-failures"
	Unreviewed    = "unreviewed"
)

// Allowable lists the values of Settings.Allow.
func Allowable() []string { return []string{SandboxOff, Unconfined, KnownFailures, Unreviewed} }

// Model is a model and its reasoning effort. An empty part means the backend's default.
type Model struct {
	Name   string `toml:"model" json:"model,omitempty"`
	Effort string `toml:"effort" json:"effort,omitempty"`
}

// Models gives each role its model.
type Models struct {
	Planner  Model `toml:"planner" json:"planner"`
	Worker   Model `toml:"worker" json:"worker"`
	Reviewer Model `toml:"reviewer" json:"reviewer"`
	Agent    Model `toml:"agent" json:"agent"` // a workflow's read-only agents
}

// Prewalk is the pair of models of a hand-off.
type Prewalk struct {
	Planner  Model `toml:"planner" json:"planner"`
	Executor Model `toml:"executor" json:"executor"`
	Nudges   int   `toml:"nudges" json:"nudges"`
	Escalate bool  `toml:"escalate" json:"escalate"` // the last repair returns to the planner's model
}

// Sandbox is how far the user has loosened or tightened the sandbox.
type Sandbox struct {
	Off         bool     `toml:"off" json:"off,omitempty"`
	Writable    []string `toml:"writable" json:"writable,omitempty"`
	Deny        []string `toml:"deny" json:"deny,omitempty"`
	PassEnv     []string `toml:"pass_env" json:"pass_env,omitempty"`
	UnixSockets bool     `toml:"unix_sockets" json:"unix_sockets,omitempty"`
	Readable    []string `toml:"readable" json:"readable,omitempty"`
	Ports       []int    `toml:"ports" json:"ports,omitempty"`       // forwarded from the host's loopback
	Confiner    string   `toml:"confiner" json:"confiner,omitempty"` // "bubblewrap" or "codex"; empty is the system's best
}
