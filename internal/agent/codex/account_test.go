package codex

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"belay/internal/agent"
	"belay/internal/problem"
	"belay/internal/scripted"
)

// signIn gives Codex a made-up ChatGPT login, whose service is accounts. A refresh of its token always fails.
func (f *fixture) signIn(accounts http.HandlerFunc) {
	claims := `{"exp":4000000000,"email":"a@example.com","https://api.openai.com/auth":{"chatgpt_plan_type":"plus","chatgpt_account_id":"a"}}`
	token := "e30." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".x"
	tokens := fmt.Sprintf(`{"id_token":%q,"access_token":%[1]q,"refresh_token":"r","account_id":"a"}`, token)
	mux := http.NewServeMux()
	mux.HandleFunc("/backend/api/codex/accounts/check", accounts)
	mux.HandleFunc("/token", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadRequest) })
	service := httptest.NewServer(mux)
	f.Cleanup(service.Close)

	f.write(filepath.Join(f.home, ".codex/auth.json"), `{"auth_mode":"chatgpt","tokens":`+tokens+`,"last_refresh":"2020-01-01T00:00:00Z"}`)
	settings := regexp.MustCompile(`chatgpt_base_url = .*`).ReplaceAllString(f.model.Config(), `chatgpt_base_url = "`+service.URL+`/backend/"`)
	f.write(f.configPath(), settings+"requires_openai_auth = true\n")
	f.options.Codex.Env = append(f.options.Codex.Env, "CODEX_REFRESH_TOKEN_URL_OVERRIDE="+service.URL+"/token")
	f.restart()
}

func TestAnExpiredLoginSaysToLogIn(t *testing.T) {
	t.Parallel()
	f := start(t, steps(scripted.Say("")), "", "")
	f.signIn(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })
	_, err := f.Describe(t.Context())
	if faultKind(err) != agent.LoggedOut || !strings.Contains(err.Error(), "Next: codex login") {
		t.Errorf("got %v", err)
	}
}

func TestAnOutageOfTheAccountServiceIsRetried(t *testing.T) {
	t.Parallel()
	f := start(t, steps(scripted.Say("")), "", "")
	var failures atomic.Int64
	failures.Store(1000)
	f.signIn(func(w http.ResponseWriter, _ *http.Request) {
		if failures.Add(-1) >= 0 {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		_, _ = io.WriteString(w, `{"accounts":[{"id":"a","workspace_backend_origin":"https://example.invalid","account_routing_override":"NO_CONSTRAINT"}]}`)
	})
	_, err := f.Describe(t.Context())
	if _, explained := errors.AsType[*problem.Error](err); !explained || faultKind(err) != agent.Transient {
		t.Errorf("a lasting outage gave %v", err)
	}
	failures.Store(2)
	_, err = f.Describe(t.Context())
	must(t, err)
}

func TestOnlyAnAPIKeyInTheEnvironment(t *testing.T) {
	t.Parallel()
	f := start(t, steps(scripted.Shell("env"), scripted.Say("done")), "", "requires_openai_auth = true\n")
	f.options.Codex.Env = append(f.options.Codex.Env, "CODEX_API_KEY=sk-made-up")
	f.restart()
	_, err := f.Describe(t.Context())
	must(t, err)
	thread := f.open(f.worker())
	f.ask(thread, "go")
	lacks(t, string(f.last(thread).Body), "sk-made-up")
	if got := f.last(thread).Authorization; got != "Bearer sk-made-up" {
		t.Errorf("the model service got the authorization %q", got)
	}
	if stored := read(f.home, ".codex/auth.json"); stored != "" {
		t.Errorf("the key was stored: %s", stored)
	}
}
