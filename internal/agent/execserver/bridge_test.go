package execserver

import (
	"net/http"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"belay/internal/agent/agenttest"
	"belay/internal/sandbox"
	"belay/internal/testenv"
)

// hello dials url, and gives the reply to an initialize request, or the status that refused the connection.
func hello(t *testing.T, url, token, session string) string {
	t.Helper()
	socket, response, err := websocket.Dial(t.Context(), url, &websocket.DialOptions{ //nolint:bodyclose // The library closes it.
		HTTPHeader: http.Header{"Authorization": {"Bearer " + token}},
	})
	if err != nil && response != nil {
		return response.Status
	} else if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = socket.CloseNow() })
	err = socket.Write(t.Context(), websocket.MessageText, []byte(`{"id":1,"method":"initialize","params":{"clientName":"test","resumeSessionId":`+session+"}}"))
	if err != nil {
		t.Fatal(err)
	}
	_, reply, err := socket.Read(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return string(reply)
}

func TestOnlyOneClientWithTheSecretGetsASandbox(t *testing.T) {
	home := testenv.Home(t)
	t.Setenv("HOME", home)
	t.Setenv("XDG_CACHE_HOME", "")
	spec := agenttest.Spec(t, agenttest.Confiner(t, ""), home)
	const served, gone, unauthorized = "sessionId", "the sandbox has ended", "401"
	for _, token := range []string{"token", ""} {
		bridge, err := Listen(token)
		if err != nil {
			t.Fatal(err)
		}
		e := bridge.NewEndpoint(Sandbox{Codex: sandbox.Codex{Path: testenv.Codex(t)}, Confiner: spec.Confiner, Policy: spec.Sandbox})
		expect := func(want, url, token, session string) {
			t.Helper()
			if got := hello(t, url, token, session); !strings.Contains(got, want) {
				t.Errorf("got %.200s, want %s", got, want)
			}
		}
		for range 2 {
			expect(gone, e.URL(), token, "null")
			if _, err := e.Start(); err != nil {
				t.Fatal(err)
			}
			if token == "" {
				expect(unauthorized, e.URL()+"x", "", "null")
			} else {
				expect(unauthorized, e.URL(), "wrong", "null")
			}
			expect(gone, e.URL(), token, `"earlier"`)
			expect(served, e.URL(), token, "null")
			expect(gone, e.URL(), token, "null")
			e.Stop()
		}
		bridge.Close()
		if _, err := e.Start(); err == nil {
			t.Error("a sandbox started after the bridge was closed")
		}
	}
}
