//go:build linux

package contract_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"belay/internal/agent"
	"belay/internal/agent/acp"
	"belay/internal/scripted"
)

const openCodeSettings = `{
  "model": "scripted/first", "enabled_providers": ["scripted"], "lsp": false, "formatter": false,
  "permission": {"bash": "allow", "edit": "allow", "*": "allow"},
  "provider": {"scripted": {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": %q}, "models": {"first": {}, "second": {}}}}
}`

// openCode is the pinned OpenCode, with its own look-ups switched off.
func openCode(t *testing.T, w *world) agent.Backend {
	arch := strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	program, _ := filepath.Abs("../../../.tools/opencode/node_modules/opencode-linux-" + arch + "/bin/opencode")
	if !exists(program) {
		t.Fatal("the pinned OpenCode is not installed. Run: make test")
	}
	server := httptest.NewServer(http.HandlerFunc(w.chat))
	t.Cleanup(server.Close)
	settings := filepath.Join(w.home, ".config", "opencode")
	write(t, settings, "opencode.json", fmt.Sprintf(openCodeSettings, server.URL))
	// OpenCode downloads its plugin library unless it seems to be there.
	write(t, settings, "node_modules/.keep", "")
	write(t, settings, "package-lock.json", `{"packages":{"":{"dependencies":{"@opencode-ai/plugin":"*"}}}}`)
	for _, feature := range []string{"MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"} {
		t.Setenv("OPENCODE_DISABLE_"+feature, "1")
	}
	return acp.New(acp.Options{
		Command: []string{program, "acp"}, Version: "test", ScratchDir: w.home,
		Confiner: w.getConfiner,
	})
}

// chat serves the script through the Chat Completions API.
func (w *world) chat(out http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	s := w.next(body)
	tool, arguments := "", ""
	switch {
	case s.outage:
		out.Header().Set("Retry-After-Ms", "1")
		http.Error(out, `{"error":{"message":"scripted outage"}}`, http.StatusInternalServerError)
		return
	case s.shell != "":
		tool, arguments = "bash", `{"command":`+quote(s.shell)+`}`
	case s.background != "":
		tool, arguments = "bash", `{"command":`+quote("setsid "+s.background+" >/dev/null 2>&1 &")+`}`
	case s.create != "":
		tool, arguments = "write", `{"filePath":`+quote(w.inside(s.create))+`,"content":"new\n"}`
	case s.read != "":
		tool, arguments = "read", `{"filePath":`+quote(s.read)+`}`
	}
	choice := `"delta":{"content":` + quote(s.say) + `},"finish_reason":"stop"`
	if tool != "" {
		choice = fmt.Sprintf(`"delta":{"tool_calls":[{"index":0,"id":"c%d","function":{"name":%q,"arguments":%s}}]},"finish_reason":"tool_calls"`,
			len(body), tool, quote(arguments))
	}
	out.Header().Set("Content-Type", "text/event-stream")
	_, _ = fmt.Fprintf(out, "data: {\"choices\":[{%s}],\"usage\":{\"prompt_tokens\":%d,\"completion_tokens\":%d}}\n\ndata: [DONE]\n\n",
		choice, scripted.InputTokens, scripted.OutputTokens)
}

func quote(s string) string {
	data, _ := json.Marshal(s)
	return string(data)
}
