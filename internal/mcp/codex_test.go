//go:build linux

package mcp_test

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"belay/internal/scripted"
	"belay/internal/testenv"
)

var requirements sync.Mutex

// allowPlugins turns Codex's plugins on, and lists one marketplace in the
// private system-wide file that keeps Codex from fetching any other.
func (w *world) allowPlugins(marketplace string) {
	requirements.Lock()
	defer requirements.Unlock()
	const file = "/etc/codex/requirements.toml"
	old, err := os.ReadFile(file)
	w.must(err)
	w.must(os.WriteFile(file+".new", fmt.Appendf(old, "[marketplaces.allowed_sources.m%d]\nsource = 'local'\npath = %q\n", len(old), marketplace), 0o644))
	w.must(os.Rename(file+".new", file))
	w.sh(`sed -i 's/{ plugins = false/{ plugins = true/' "$CODEX_HOME/config.toml"`)
}

func (w *world) ownMarketplace() string { return filepath.Join(w.home, "codex", "belay-marketplace") }

// session is the user's own Codex, behind a front end in which they agree to everything.
type session struct {
	*world
	in    io.Writer
	out   *json.Decoder
	asked []string
	quit  func()
}

type message struct {
	ID, Result, Error json.RawMessage
	Method            string
	Params            struct{ Message, ThreadID string }
}

func (w *world) codex() *session {
	cmd := w.command(testenv.Codex(w), "app-server")
	in, err := cmd.StdinPipe()
	w.must(err)
	out, err := cmd.StdoutPipe()
	w.must(err)
	w.must(cmd.Start())
	stuck := time.AfterFunc(2*time.Minute, func() { _ = cmd.Process.Kill() })
	s := &session{world: w, in: in, out: json.NewDecoder(out), quit: sync.OnceFunc(func() { in.Close(); _ = cmd.Wait(); stuck.Stop() })}
	w.Cleanup(s.quit)
	s.request("initialize", `{"clientInfo":{"name":"test","version":"0"}}`)
	fmt.Fprintln(in, `{"method":"initialized"}`)
	return s
}

// until reads up to a notification or, for "", a reply.
func (s *session) until(method string) (m message) {
	s.Helper()
	for {
		m = message{}
		s.must(s.out.Decode(&m))
		switch {
		case m.Error != nil:
			s.Fatalf("Codex refused: %s", m.Error)
		case m.Method == method:
			return m
		case m.Method == "mcpServer/elicitation/request":
			s.asked = append(s.asked, m.Params.Message)
			fmt.Fprintf(s.in, `{"id":%s,"result":{"action":"accept","content":{"approve":true}}}`+"\n", m.ID)
		}
	}
}

func (s *session) request(method, params string) string {
	s.Helper()
	fmt.Fprintf(s.in, `{"id":1,"method":%q,"params":%s}`+"\n", method, params)
	return string(s.until("").Result)
}

// say starts a thread, and gives its model's last request once the turn is over.
func (s *session) say(approval, sandbox, prompt string, model func(scripted.Request) scripted.Reply) scripted.Request {
	s.Helper()
	started := s.request("thread/start", fmt.Sprintf(`{"cwd":%q,"approvalPolicy":%q,"sandbox":%q}`, s.repo, approval, sandbox))
	thread := decode[struct{ Thread struct{ ID string } }](s, started).Thread.ID
	s.user.Store(new(func(r scripted.Request) (scripted.Reply, bool) {
		if r.Thread != thread {
			return scripted.Reply{}, false
		}
		return model(r), true
	}))
	s.request("turn/start", fmt.Sprintf(`{"threadId":%q,"input":[{"type":"text","text":%q}]}`, thread, prompt))
	for s.until("turn/completed").Params.ThreadID != thread {
		continue // a sub-agent's
	}
	var last scripted.Request
	for _, r := range s.model.Requests() {
		if r.Thread == thread {
			last = r
		}
	}
	return last
}

func tool(name, args string) scripted.Reply { return scripted.Call("mcp__belay__"+name, args) }

// follow is a model that makes a first call, and then does as the skills say.
func follow(name, args string) func(scripted.Request) scripted.Reply {
	return func(r scripted.Request) scripted.Reply {
		is := func(state string) bool { return strings.Contains(r.Output, `\"state\":\"`+state+`\",\"reason`) }
		switch {
		case r.Step == 0:
			return tool(name, args)
		case is("proposed"):
			return tool("belay_resume", `{}`)
		case is("running"):
			return tool("belay_status", `{"wait":30}`)
		case is("passed"):
			return tool("belay_finalize", `{}`)
		case is("finalized") && strings.Contains(r.Output, "belay receipt"):
			return tool("belay_receipt", `{}`)
		}
		return scripted.Say("Over to you.")
	}
}
