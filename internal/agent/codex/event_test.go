package codex

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"

	"belay/internal/agent"
)

// offline is a thread in the middle of a prewalk, with no process behind it.
func offline(t testing.TB, requests io.Writer) (*thread, *lineWriter) {
	c := newConn(Options{}, func(error) {})
	c.requests = requests
	t.Cleanup(func() { close(c.exited) })
	th := c.newThread(agent.Spec{}, nil)
	th.track("T", "")
	th.current = &codexTurn{watch: (&plannerWatch{thread: th}).watch}
	c.receive([]byte(`{"method":"turn/started","params":{"threadId":"T","turn":{"id":"U"}}}`))
	return th, &lineWriter{limit: maxLine, handle: c.receive, overflow: c.kill}
}

func FuzzEvents(f *testing.F) {
	const usage = `{"method":"thread/tokenUsage/updated","params":{"threadId":"T","tokenUsage":{"total":{"inputTokens":100,"outputTokens":-1}}}}`
	seeds := []string{
		usage, "", "null", "[1]", "Welcome!", `{"id":1,"result":{}}`, `{"id":"x","method":"item/tool/call","params":7}`,
		`{"method":"turn/plan/updated","params":{"threadId":"T","plan":[{"step":"a"}]}}`,
		`{"method":"item/started","params":{"threadId":"T","item":{"type":"commandExecution","command":"sh -c \"\\"}}}`,
		`{"method":"item/started","params":{"threadId":"T","item":{"type":"subAgentActivity","agentThreadId":"S"}}}`,
		`{"method":"item/completed","params":{"threadId":"T","item":{"type":"fileChange","status":"completed","changes":[{"path":"/a"}]}}}`,
		`{"method":"error","params":{"threadId":"S","willRetry":true,"error":[]}}`,
		`{"method":"account/rateLimits/updated","params":{"rateLimits":{"primary":{"usedPercent":100,"resetsAt":1}}}}`,
		`{"method":"turn/completed","params":{"threadId":"T","turn":{"error":{"codexErrorInfo":{"x":{"httpStatusCode":null}}}}}}`,
		`{"method":"thread/closed","params":{"threadId":"T"}}`,
	}
	for _, seed := range append(seeds, strings.Join(seeds, "\n")) {
		f.Add([]byte(seed+"\n"+usage+"\n"), uint8(len(seed)))
	}
	f.Fuzz(func(t *testing.T, stream []byte, size uint8) {
		whole, w := offline(t, io.Discard)
		_, _ = w.Write(stream)
		split, w := offline(t, io.Discard)
		for chunk := range slices.Chunk(stream, int(size)+1) {
			_, _ = w.Write(chunk)
		}
		if !reflect.DeepEqual(whole.pending, split.pending) || whole.current.answer != split.current.answer {
			t.Errorf("whole: %+v; in pieces: %+v", whole.pending, split.pending)
		}
		for _, a := range whole.pending {
			if min(a.Tokens.Input, a.Tokens.Cached, a.Tokens.Output) < 0 {
				t.Errorf("negative usage: %+v", a)
			}
		}
		if e := whole.current.failure; e != nil {
			if fault := e.fault(whole.conn.resetsAt); fault.Kind == "" || fault.Message == "" || strings.ContainsAny(fault.Message, "\x1b\n") {
				t.Errorf("fault: %+v", fault)
			}
		}
	})
}

func TestAHugeLineIsReadAndItsTextCut(t *testing.T) {
	t.Parallel()
	th, w := offline(t, io.Discard)
	line := slices.Concat([]byte(`{"method":"item/completed","params":{"threadId":"T","item":{"type":"commandExecution","aggregatedOutput":"`),
		bytes.Repeat([]byte("x"), 64<<20), []byte("END\"}}}\n"))
	for chunk := range slices.Chunk(line, 32<<10) {
		_, err := w.Write(chunk)
		must(t, err)
	}
	if out := th.pending[0].Text; len(out) > maxActivity+100 || !strings.HasSuffix(out, "END") || !strings.Contains(out, "bytes cut]") || w.parts != nil {
		t.Errorf("kept %d bytes", len(out))
	}
	w.limit = 1 << 20
	if _, err := w.Write(line); err == nil {
		t.Error("a line past the limit was accepted")
	}
}

func TestRequestsFromCodexAreDeclined(t *testing.T) {
	replies, requests := io.Pipe()
	th, _ := offline(t, requests)
	lines := bufio.NewReader(replies)
	for method, want := range map[string]string{
		"item/commandExecution/requestApproval": `"result":{"decision":"decline"}`,
		"mcpServer/elicitation/request":         `"result":{"action":"decline"}`,
		"not/yet/invented":                      `"error":{"code":-32601`,
	} {
		request, err := json.Marshal(outgoing{ID: json.RawMessage("0"), Method: method})
		must(t, err)
		th.conn.receive(request)
		reply, err := lines.ReadString('\n')
		must(t, err)
		has(t, reply, `{"id":0,`+want)
	}
}
