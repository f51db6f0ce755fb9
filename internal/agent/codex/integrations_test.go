package codex

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"belay/internal/agent"
	"belay/internal/scripted"
)

// mcpTable configures a server that works.
func mcpTable(name string) string {
	server, _ := filepath.Abs("testdata/mcp.sh")
	return fmt.Sprintf("[mcp_servers.%s]\ncommand = 'sh'\nargs = [%q, '{home}/%[1]s.started']\n", name, server)
}

func (f *fixture) started(server string) bool {
	_, err := os.Stat(filepath.Join(f.home, server+".started"))
	return err == nil
}

const brokenTable = "[mcp_servers.broken]\ncommand = 'false'\nrequired = true\n"

func TestIntegrationsNeedNoModel(t *testing.T) {
	t.Parallel()
	f := start(t, steps(scripted.Say("")), "", mcpTable("docs")+mcpTable("belay")+mcpTable("off")+"enabled = false\n"+brokenTable)
	listed, err := f.Integrations(t.Context(), false)
	must(t, err)
	want := []Integration{
		{Name: "broken", State: Configured, Target: "false"},
		{Name: "docs", State: Configured, Target: "sh"},
		{Name: "off", State: Disabled, Target: "sh"},
	}
	if !reflect.DeepEqual(listed, want) || f.started("docs") {
		t.Errorf("listed %+v", listed)
	}
	listed, err = f.Integrations(t.Context(), true)
	must(t, err)
	has(t, listed[0].Error, "MCP startup failed")
	lacks(t, listed[0].Error, "::")
	want[0].State, want[0].Error, want[1].State, want[1].Tools = Failed, listed[0].Error, Ready, []string{"look"}
	if !reflect.DeepEqual(listed, want) || len(f.model.Requests()) > 0 {
		t.Errorf("started %+v", listed)
	}
}

func TestAThreadGetsOnlyTheServersThatItLists(t *testing.T) {
	t.Parallel()
	f := start(t, steps(scripted.Call("mcp__docs__look", "{}"), scripted.Say("done")), "",
		mcpTable("docs")+mcpTable("other")+mcpTable("belay")+mcpTable("off")+"enabled = false\n"+brokenTable+"[plugins.'belay@belay']\nenabled = true\n")
	thread := f.open(f.worker())
	f.ask(thread, "go")
	lacks(t, string(f.last(thread).Body), "LOOKED")
	if f.started("docs") {
		t.Error("a server started for a thread that lists none")
	}

	spec := f.worker()
	spec.Integrations, spec.Keep = []string{"docs"}, true
	for range 2 {
		thread = f.open(spec)
		o := f.ask(thread, "go")
		has(t, o.text(agent.Tool)+o.text(agent.Output), "docs.look", "LOOKED")
		thread.Close()
		if spec.Resume != "" && thread.ID() != spec.Resume {
			t.Errorf("%s was resumed as %s", spec.Resume, thread.ID())
		}
		spec.Resume = thread.ID()
	}
	if f.started("other") || f.started("belay") || f.started("off") {
		t.Error("a server that is not listed was started")
	}

	spec.Resume = ""
	for _, name := range []string{"broken", "off", "absent", "belay"} {
		spec.Integrations = []string{name}
		_, err := f.Open(t.Context(), spec)
		if faultKind(err) != agent.Integration {
			t.Fatalf("requiring %s gave %v", name, err)
		}
		has(t, err.Error(), name)
	}
}

func TestASubAgentsRoleAddsNoServerOrHook(t *testing.T) {
	t.Parallel()
	helped := make(chan struct{})
	f := start(t, func(r scripted.Request) scripted.Reply {
		switch {
		case r.Model == "gpt-6-luna" && r.Step == 0:
			return scripted.Call("mcp__extra__look", "{}")
		case r.Model == "gpt-6-luna":
			close(helped)
		case r.Step == 0:
			return scripted.SpawnRole("helper", "help", "tooled")
		default:
			eventually(t, "the sub-agent has finished", func() bool { return isClosed(helped) })
		}
		return scripted.Say("done")
	}, "", mcpTable("docs")+"[agents.tooled]\ndescription = 'd'\nconfig_file = '{home}/role.toml'\n")
	f.write(filepath.Join(f.home, "role.toml"), strings.ReplaceAll(
		"model = 'gpt-6-luna'\ndeveloper_instructions = 'ROLE'\nnotify = ['touch', '{home}/notify.started']\nfeatures.hooks = true\n"+mcpTable("extra"), "{home}", f.home))
	spec := f.worker()
	spec.Integrations = []string{"docs"}
	lacks(t, f.ask(f.open(spec), "go").text(agent.Output), "LOOKED")
	if f.started("extra") || f.started("notify") {
		t.Error("the role's settings started a program on the host")
	}
}
