package codex

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"belay/internal/agent"
	"belay/internal/agent/agenttest"
	"belay/internal/scripted"
)

func TestAThreadGetsOnlyThePluginServersThatItLists(t *testing.T) {
	f := start(t, steps(scripted.Call("mcp__docs__look", "{}"), scripted.Shell("cat $SKILL"), scripted.Say("done")), "", "")
	server, _ := filepath.Abs("testdata/mcp.sh")
	settings := strings.Replace(f.model.Config(), "plugins = false", "plugins = true", 1)
	source := fmt.Sprintf("%q\n", filepath.Join(f.home, "market"))
	agenttest.Require(t, "[marketplaces.allowed_sources.local]\nsource = 'local'\npath = "+source)
	settings += "[marketplaces.local]\nsource_type = 'local'\nsource = " + source
	f.write(filepath.Join(f.home, "market/.agents/plugins/marketplace.json"), `{"name":"local","plugins":[]}`)
	plugins := filepath.Join(f.home, ".codex/plugins/cache/local")
	for plugin, servers := range map[string][]string{"used": {"docs", "sibling"}, "unused": {"other"}} {
		dir := filepath.Join(plugins, plugin, "0.1.0")
		var entries []string
		for _, name := range servers {
			entries = append(entries, fmt.Sprintf(`%q:{"command":"sh","args":[%q,%q]}`, name, server, filepath.Join(f.home, name+".started")))
		}
		f.write(filepath.Join(dir, ".codex-plugin/plugin.json"), `{"name":"`+plugin+`","version":"0.1.0","skills":"./skills/","mcpServers":"./.mcp.json"}`)
		f.write(filepath.Join(dir, ".mcp.json"), `{"mcpServers":{`+strings.Join(entries, ",")+`}}`)
		f.write(filepath.Join(dir, "skills/s/SKILL.md"), "---\nname: s\ndescription: d\n---\nBODY_"+plugin)
		settings += "[plugins.'" + plugin + "@local']\nenabled = true\n"
	}
	f.write(f.configPath(), settings)

	spec := f.worker()
	spec.Integrations, spec.Sandbox.Env = []string{"docs"}, []string{"SKILL=" + filepath.Join(plugins, "used/0.1.0/skills/s/SKILL.md")}
	thread := f.open(spec)
	has(t, f.ask(thread, "go").text(agent.Output), "LOOKED", "BODY_used")
	has(t, string(f.last(thread).Body), "used:s")
	lacks(t, string(f.last(thread).Body), "mcp__sibling", "mcp__other", "unused:s")

	thread = f.open(f.worker())
	f.ask(thread, "go")
	lacks(t, string(f.last(thread).Body), "LOOKED", "used:s")
}
