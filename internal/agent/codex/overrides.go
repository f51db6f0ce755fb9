package codex

import (
	_ "embed"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/agent"
)

// hostFeatures are the features of Codex that run a program, read a file or reach
// a service for the model from Codex's own process, which is outside the sandbox.
var hostFeatures = []string{
	"apps", "artifact", "hooks", "image_generation", "memories", "plugins", "skill_mcp_dependency_install",
}

// unwantedFeatures are off as well, but would do no harm outside the sandbox.
var unwantedFeatures = []string{
	"goals",                        // A goal starts turns by itself.
	"network_proxy",                // The sandbox decides about the network, and has no proxy variables.
	"shell_snapshot",               // It costs a shell's start-up for each thread.
	"unbounded_connection_retries", // A turn must end when the service is down.
}

// overrides is laid over the user's config.toml for one thread. What is left
// out of its JSON stays as the user has it.
type overrides struct {
	Projects  map[string]project      `json:"projects"`
	Features  map[string]bool         `json:"features"`
	Servers   map[string]serverSwitch `json:"mcp_servers,omitempty"`
	Plugins   map[string]pluginSwitch `json:"plugins,omitempty"`
	Apps      map[string]toggle       `json:"apps,omitempty"`
	WebSearch string                  `json:"web_search,omitempty"`
	Reviewer  string                  `json:"approvals_reviewer"`
	Effort    string                  `json:"model_reasoning_effort,omitempty"`
	PlanTool  bool                    `json:"tools.update_plan.enabled,omitempty"`

	// These always have their zero value.
	ProjectDoc     int       `json:"project_doc_max_bytes"`
	RootMarkers    [0]string `json:"project_root_markers"` // so that no parent directory is searched
	Notify         [0]string `json:"notify"`
	LoginShell     bool      `json:"allow_login_shell"`                             // its profile could replace PATH
	BundledSkills  bool      `json:"skills.bundled.enabled"`                        // they manage Codex itself, which the sandbox hides
	PermissionNote bool      `json:"include_permissions_instructions"`              // it describes Codex's sandbox, not belay's
	AbortNote      bool      `json:"agents.interrupt_message"`                      // it says that the user objected
	QuestionTool   bool      `json:"tools.experimental_request_user_input.enabled"` // nobody would answer; an agent asks by ending as blocked

	*isolation
}

// isolation is what an isolated thread also turns off.
type isolation struct {
	SkillList bool          `json:"skills.include_instructions"`
	Skills    []skillSwitch `json:"skills.config"`
	SubAgents bool          `json:"agents.enabled"`
}

type project struct {
	Trust string `json:"trust_level"`
}

// untrusted stops Codex from obeying a directory's settings, and from writing trust into the user's.
var untrusted = project{"untrusted"}

type toggle struct {
	Enabled bool `json:"enabled"`
}

type serverSwitch struct {
	toggle
	Required bool `json:"required"`
}

type pluginSwitch struct {
	toggle
	Servers map[string]toggle `json:"mcp_servers,omitempty"`
}

type skillSwitch struct {
	toggle
	Path string `json:"path"`
}

// newOverrides translates spec, for a thread that works in dir. Of the listed
// integrations, it turns on only those in the user's mcp_servers.
func newOverrides(spec agent.Spec, dir string, user Settings) overrides {
	o := overrides{
		Projects: map[string]project{dir: untrusted},
		Features: map[string]bool{},
		Servers:  map[string]serverSwitch{},
		Reviewer: "user", // Requests for approval then come to belay, which declines them.
		Effort:   spec.Model.Effort,
		PlanTool: spec.Prewalk,
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		o.Projects[resolved] = untrusted
	}
	for _, name := range slices.Concat(hostFeatures, unwantedFeatures) {
		o.Features[name] = false
	}
	if !spec.Sandbox.Network {
		o.WebSearch = "disabled"
	}
	for name, server := range user.Servers {
		enabled := server.Enabled && !spec.Isolated && !server.own(name) && slices.Contains(spec.Integrations, name)
		o.Servers[name] = serverSwitch{toggle{enabled}, enabled}
	}
	if spec.Isolated {
		o.isolation = &isolation{Skills: []skillSwitch{}}
		for _, path := range spec.Skills {
			o.Skills = append(o.Skills, skillSwitch{Path: filepath.Join(dir, path)})
		}
		for _, path := range user.Skills {
			o.Skills = append(o.Skills, skillSwitch{Path: path})
		}
	}
	return o
}

var (
	//go:embed prompts/offline.md
	offlineNote string
	//go:embed prompts/online.md
	onlineNote string
)

// hasNetwork reports whether the thread's commands can reach other machines.
func hasNetwork(spec agent.Spec) bool { return spec.Sandbox.Network || spec.Sandbox.Off }

// instructions is the thread's developer message, which replaces the user's own.
func instructions(spec agent.Spec, user Settings) string {
	note := offlineNote
	if hasNetwork(spec) {
		note = onlineNote
	}
	if spec.Isolated {
		user.Instructions = ""
	}
	return strings.TrimSpace(user.Instructions + "\n\n" + spec.Instructions + "\n\n" + note)
}

// ThreadConfig gives each key that belay lays over the user's settings for spec,
// with its value in JSON, and the thread's developer instructions.
func ThreadConfig(spec agent.Spec, user Settings) (config map[string]json.RawMessage, developer string) {
	data, _ := json.Marshal(newOverrides(spec, spec.WorkDir(), user)) // The type has nothing that JSON cannot hold.
	_ = json.Unmarshal(data, &config)
	return config, instructions(spec, user)
}
