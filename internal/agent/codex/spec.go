package codex

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/agent"
	"belay/internal/redact"
	"belay/internal/sandbox"
)

// Codex merges tables, so belay's profile has a name that no user's will have.
const (
	ownProfile  = "belay-supervised-thread"
	openProfile = ":danger-full-access"
)

// threadParams starts or resumes a thread.
type threadParams struct {
	ThreadID     string    `json:"threadId,omitempty"`
	ExcludeTurns bool      `json:"excludeTurns,omitempty"`
	Ephemeral    bool      `json:"ephemeral,omitempty"`
	RawEvents    bool      `json:"experimentalRawEvents,omitempty"` // they show a tool call before it runs
	Cwd          string    `json:"cwd"`
	Roots        []string  `json:"runtimeWorkspaceRoots"`
	Places       []place   `json:"environments,omitzero"`
	Model        string    `json:"model,omitempty"`
	Approval     string    `json:"approvalPolicy"`
	Permissions  string    `json:"permissions"`
	Instructions string    `json:"developerInstructions"`
	Config       overrides `json:"config"`
}

// overrides is laid over the user's config.toml for one thread. A nil pointer
// leaves the user's setting as it is.
type overrides struct {
	Projects    map[string]project         `json:"projects"`
	ProjectDoc  int                        `json:"project_doc_max_bytes"`
	Profile     string                     `json:"default_permissions"`
	Profiles    map[string]sandbox.Profile `json:"permissions,omitempty"`
	Proxy       bool                       `json:"features.network_proxy"`
	Environment sandbox.Environment        `json:"shell_environment_policy"`
	Effort      string                     `json:"model_reasoning_effort,omitempty"`
	Servers     map[string]serverSwitch    `json:"mcp_servers,omitempty"`
	Plugins     map[string]toggle          `json:"plugins,omitempty"`
	PlanTool    bool                       `json:"tools.update_plan.enabled,omitempty"`

	// These are always off.
	LoginShell     bool `json:"allow_login_shell"`
	ShellSnapshot  bool `json:"features.shell_snapshot"` // it would bring back excluded variables
	EndlessRetries bool `json:"features.unbounded_connection_retries"`
	Goals          bool `json:"features.goals"`           // a goal starts turns by itself
	AbortNote      bool `json:"agents.interrupt_message"` // it says that the user objected

	*isolation
}

// isolation is what an isolated thread turns off.
type isolation struct {
	SkillList     bool          `json:"skills.include_instructions"`
	BundledSkills bool          `json:"skills.bundled.enabled"`
	Skills        []skillSwitch `json:"skills.config"`
	RootMarkers   [0]string     `json:"project_root_markers"` // so that no parent directory is searched
	Hooks         bool          `json:"features.hooks"`
	Notify        [0]string     `json:"notify"`
	AllPlugins    bool          `json:"features.plugins"`
	Apps          bool          `json:"features.apps"`
	Memories      bool          `json:"features.memories"` // a worker's thread may have fed them
	SubAgents     bool          `json:"agents.enabled"`
}

type project struct {
	Trust string `json:"trust_level"`
}

type toggle struct {
	Enabled bool `json:"enabled"`
}

type serverSwitch struct {
	toggle
	Required bool `json:"required"`
}

type skillSwitch struct {
	toggle
	Path string `json:"path"`
}

// newThreadParams translates spec, whose directories must exist.
func newThreadParams(spec agent.Spec, user Settings) (threadParams, error) {
	policy := spec.Sandbox
	resolved, err := filepath.EvalSymlinks(policy.Dir)
	if err != nil {
		return threadParams{}, err
	}
	config := overrides{
		// Without this, Codex writes trust into the user's file and then obeys the worktree's settings.
		Projects:    map[string]project{policy.Dir: {"untrusted"}, resolved: {"untrusted"}},
		Profile:     openProfile,
		Environment: environment(policy, user),
		Effort:      spec.Model.Effort,
		PlanTool:    spec.Prewalk,
		Servers:     map[string]serverSwitch{},
		Plugins:     map[string]toggle{},
	}
	if !policy.Off {
		profile := policy.Profile()
		if profile.Proxy && !policy.Write {
			// An agent that cannot build has little use for a private loopback,
			// whose helpers double the memory that its commands take.
			profile.Proxy, profile.Network = false, sandbox.Network{}
		}
		config.Profile, config.Proxy = ownProfile, profile.Proxy
		config.Profiles = map[string]sandbox.Profile{ownProfile: profile}
	}
	for name, server := range user.Servers {
		enabled := server.Enabled && !spec.Isolated && !server.own(name)
		config.Servers[name] = serverSwitch{toggle{enabled}, enabled && slices.Contains(spec.Integrations, name)}
	}
	for id := range user.Plugins {
		if strings.HasPrefix(id, ownName+"@") {
			config.Plugins[id] = toggle{}
		}
	}
	instructions := spec.Instructions
	if spec.Isolated {
		config.isolation = &isolation{Skills: []skillSwitch{}}
		for _, path := range spec.Skills {
			config.Skills = append(config.Skills, skillSwitch{Path: filepath.Join(resolved, path)})
		}
	} else {
		// The parameter replaces the user's own instructions.
		instructions = strings.TrimSpace(user.Instructions + "\n\n" + instructions)
	}
	return threadParams{
		// The profile names real paths, and Codex refuses a patch that reaches one through a link.
		Cwd: resolved, Roots: []string{resolved}, Model: spec.Model.Name, Approval: "never",
		RawEvents: spec.Prewalk, Permissions: config.Profile, Instructions: instructions, Config: config,
	}, nil
}

// environment also blanks credentials that the user's Codex settings would add.
func environment(policy sandbox.Policy, user Settings) sandbox.Environment {
	policy.Env = append(slices.Clip(policy.Env), marker)
	env := policy.Environment()
	for name, value := range user.Environment.Set {
		if _, replaced := env.Set[name]; !replaced && !policy.Passes(name) && redact.Credential(name, value) {
			env.Set[name] = ""
		}
	}
	return env
}

// ThreadConfig gives the JSON object that belay lays over the user's settings
// for spec, and the thread's developer instructions.
func ThreadConfig(spec agent.Spec, user Settings) (config json.RawMessage, instructions string, err error) {
	params, err := newThreadParams(spec, user)
	if err != nil {
		return nil, "", err
	}
	config, err = json.Marshal(params.Config)
	return config, params.Instructions, err
}
