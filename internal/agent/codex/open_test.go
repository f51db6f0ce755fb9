package codex

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"belay/internal/agent"
	"belay/internal/scripted"
)

// whereAmI prints "inside" only in the sandbox, which hides the user's Codex settings.
func (f *fixture) whereAmI() string {
	return "if [ -e " + f.configPath() + " ]; then echo OUT''SIDE; else echo IN''SIDE; fi"
}

// These are the two cases in which the app-server is able to run a command on the host.
func TestCommandsStayInsideWhenCodexHasALocalEnvironment(t *testing.T) {
	t.Parallel()
	for name, integrations := range map[string][]string{"environments.toml": nil, "integrations": {"docs"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var f *fixture
			helped := make(chan struct{})
			f = start(t, func(r scripted.Request) scripted.Reply {
				local := scripted.Call("exec_command", fmt.Sprintf(`{"cmd":%q,"environment_id":"local"}`, f.whereAmI()))
				switch {
				case r.Model == "gpt-6-luna" && r.Step == 2:
					close(helped)
					return scripted.Say("helped")
				case r.Model == "gpt-6-luna", r.Turn > 0:
					return r.Steps(scripted.Shell(f.whereAmI()), local, scripted.Say("done"))
				case r.Step == 0:
					return scripted.Spawn("helper", "help", "gpt-6-luna")
				}
				eventually(t, "the sub-agent has finished", func() bool { return isClosed(helped) })
				return scripted.Say("done")
			}, "", mcpTable("docs"))
			if integrations == nil {
				f.write(filepath.Join(f.home, ".codex/environments.toml"), "default = 'local'\n")
				f.restart()
			}
			spec := f.worker()
			spec.Integrations, spec.Keep = integrations, true
			for range 2 {
				thread := f.open(spec)
				has(t, f.ask(thread, "go").text(agent.Output), "INSIDE")
				thread.Close()
				spec.Resume = thread.ID()
			}
			for _, r := range f.model.Requests() {
				lacks(t, r.Output, "OUTSIDE")
			}
		})
	}
}

func TestClosedThreadsLeaveNoEnvironmentBehind(t *testing.T) {
	t.Parallel()
	f := start(t, func(r scripted.Request) scripted.Reply { return scripted.Say(r.Prompt) }, "", "")
	for i := range 4 {
		spec := f.worker()
		f.write(filepath.Join(spec.Sandbox.Dir, ".agents/skills/s/SKILL.md"), fmt.Sprintf("---\nname: skill%d\ndescription: d\n---\nBODY_%[1]d", i))
		thread := f.open(spec)
		has(t, f.ask(thread, fmt.Sprintf("use $skill%d", i)).answer, fmt.Sprint("BODY_", i))
		has(t, f.last(thread).Instructions, fmt.Sprint("skill", i))
		lacks(t, string(f.last(thread).Body), fmt.Sprint("skill", i-1))
		thread.Close()
	}
	if n := f.conns[remoteOnly].environments; n != 1 {
		t.Errorf("four threads in turn made %d environments", n)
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
	bare.Close()

	// These arrive while Codex runs.
	f.configure("developer_instructions = 'USERS_OWN'", mcpTable("docs")+fmt.Sprintf("[projects.%q]\ntrust_level = 'trusted'\n", spec.WorkDir()))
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

	spec.Isolated, spec.Integrations = false, []string{"docs"}
	thread = f.open(spec)
	f.ask(thread, prompt)
	has(t, string(f.last(thread).Body), "BODY_near", "BODY_mine", "USERS_OWN", `"spawn_agent"`)
	lacks(t, string(f.last(thread).Body), "PLANTED")
	if f.started("planted") {
		t.Error("a server named in the worktree was started")
	}
}
