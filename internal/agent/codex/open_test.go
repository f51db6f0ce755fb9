package codex

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"belay/internal/agent"
	"belay/internal/scripted"
)

// shell runs the prompt as a command.
func shell(r scripted.Request) scripted.Reply {
	return r.Steps(scripted.Shell(r.Prompt), scripted.Say("done"))
}

func TestBelaysSandboxOverridesTheUsers(t *testing.T) {
	t.Parallel()
	host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "REACHED") }))
	defer host.Close()
	for name, keys := range map[string]string{
		"mode":    "sandbox_mode = 'danger-full-access'\napproval_policy = 'on-request'\n",
		"roots":   "sandbox_mode = 'workspace-write'\nsandbox_workspace_write = {writable_roots = ['{home}'], network_access = true}\n",
		"profile": "default_permissions = 'mine'\npermissions.mine = {extends = ':workspace', filesystem = {'{home}' = 'write'}}\n",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := start(t, shell, keys+"shell_environment_policy = {inherit = 'none', set = {MY_API_KEY = 'hunter2', EDITOR = 'ed'}}", "")
			f.write(filepath.Join(f.home, ".codex/rules/default.rules"), `prefix_rule(pattern=["cp"], decision="allow")`)
			before := read(f.configPath())
			spec := f.worker()
			thread := f.open(spec)
			out := f.ask(thread, `echo in >in; echo out >../out; echo x >.git/x; cat ../.codex/config.toml; `+
				`echo "[$BELAY_AGENT $MY_API_KEY $EDITOR]"; curl -sm 20 --noproxy '*' `+host.URL+"; true").text(agent.Output)
			has(t, out, "[1  ed]")
			lacks(t, out, "REACHED", "scripted")
			out = f.ask(f.open(f.reviewer()), "cat ../.codex/config.toml; curl -sm 20 --noproxy '*' "+host.URL+"; echo END").text(agent.Output)
			has(t, out, "END")
			lacks(t, out, "REACHED", "scripted")
			f.ask(thread, "cp in ../out") // the user's rule lets this command out of their own sandbox
			if read(spec.Sandbox.Dir, "in") == "" || read(f.home, "out")+read(spec.Sandbox.Dir, ".git/x") != "" {
				t.Errorf("the sandbox did not hold: %s", out)
			}
			if after := read(f.configPath()); after != before {
				t.Errorf("the user's settings became:\n%s", after)
			}
		})
	}
}

func TestTheUserCanTurnTheSandboxOff(t *testing.T) {
	t.Parallel()
	f := start(t, shell, "sandbox_mode = 'read-only'", "")
	before := read(f.configPath())
	spec := f.worker()
	spec.Sandbox.Off = true
	f.ask(f.open(spec), "echo $BELAY_AGENT >../out")
	if read(f.home, "out") != "1\n" || read(f.configPath()) != before {
		t.Errorf("wrote %q, and the settings are:\n%s", read(f.home, "out"), read(f.configPath()))
	}
}

func TestWhatAThreadLoads(t *testing.T) {
	t.Parallel()
	f := start(t, steps(scripted.Say("done")), "", "")
	spec := f.reviewer()
	dir := spec.Sandbox.Dir
	bare := f.open(spec)
	f.ask(bare, "use $skill-creator, which comes with Codex")
	lacks(t, string(f.last(bare).Body), "<skill>")

	// These arrive while Codex runs.
	f.configure("developer_instructions = 'USERS_OWN'", mcpTable("docs")+fmt.Sprintf("[projects.%q]\ntrust_level = 'trusted'\n", dir))
	f.write(filepath.Join(dir, "AGENTS.md"), "PLANTED_DOC")
	f.write(filepath.Join(dir, ".codex/config.toml"), "model = 'PLANTED_MODEL'\n"+strings.ReplaceAll(mcpTable("planted"), "{home}", f.home))
	for name, root := range map[string]string{"near": dir + "/.agents", "also": dir + "/.codex", "mine": f.home + "/.agents"} {
		f.write(filepath.Join(root, "skills", name, "SKILL.md"), "---\nname: "+name+"\ndescription: d\n---\nBODY_"+name)
	}
	const prompt = "review $near and $also and $mine"

	thread := f.open(spec)
	f.ask(thread, prompt)
	lacks(t, string(f.last(thread).Body), "PLANTED", "BODY_", "SKILL.md)", "skills/near", "USERS_OWN", `"spawn_agent"`)
	if f.started("docs") || f.last(thread).Prompt != prompt {
		t.Errorf("the isolated thread started a server, or got the prompt %q", f.last(thread).Prompt)
	}

	f.restart()
	thread = f.open(f.reviewer()) // with only the user's skills in reach
	f.ask(thread, prompt)
	lacks(t, string(f.last(thread).Body), "BODY_")

	spec.Isolated, spec.Sandbox.Write, spec.Integrations = false, true, []string{"docs"}
	thread = f.open(spec)
	f.ask(thread, prompt)
	has(t, string(f.last(thread).Body), "BODY_near", "BODY_also", "BODY_mine", "USERS_OWN", `"spawn_agent"`)
	lacks(t, string(f.last(thread).Body), "PLANTED")
	if f.started("planted") {
		t.Error("a server named in the worktree was started")
	}
}

func TestAnEchoThatDiffersIsRefused(t *testing.T) {
	var spec agent.Spec
	spec.Sandbox.Dir = t.TempDir()
	asked, err := newThreadParams(spec, Settings{})
	must(t, err)
	good := opened{Cwd: asked.Cwd, ApprovalPolicy: "never"}
	good.Sandbox.Type, good.ActivePermissionProfile.ID = "readOnly", ownProfile
	must(t, good.confirms(spec, asked))
	for _, spoil := range []func(*opened){
		func(o *opened) { o.Sandbox.Type = "workspaceWrite" },
		func(o *opened) { o.Sandbox.Type = "dangerFullAccess" },
		func(o *opened) { o.ActivePermissionProfile.ID = "" },
		func(o *opened) { o.ApprovalPolicy = "on-request" },
		func(o *opened) { o.Cwd = "/elsewhere" },
	} {
		bad := good
		if spoil(&bad); bad.confirms(spec, asked) == nil {
			t.Errorf("accepted %+v", bad)
		}
	}
}
