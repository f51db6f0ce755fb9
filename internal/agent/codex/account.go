package codex

import (
	"context"
	"errors"
	"strings"
	"time"

	"belay/internal/agent"
	"belay/internal/problem"
)

const (
	apiKeyVariable = "CODEX_API_KEY"

	// memoryStore is the credential store that lasts only as long as the process.
	memoryStore = "ephemeral"

	accountRetries = 3
	accountBackoff = 200 * time.Millisecond // doubled for each retry
)

// useAPIKey logs in with CODEX_API_KEY, which `codex exec` reads and the
// app-server does not. The process was started with the memory store, so the
// user's stored login stays as it is.
func (c *conn) useAPIKey(ctx context.Context, r Requirements) error {
	key := c.options.getenv(apiKeyVariable)
	if key == "" || r.LoginStore != "" && r.LoginStore != memoryStore {
		return nil // Under a policy that pins another store, logging in would replace the stored login.
	}
	return explainRefusal("log in with "+apiKeyVariable, c.call(ctx, "account/login/start", struct {
		Type string `json:"type"`
		Key  string `json:"apiKey"`
	}{"apiKey", key}, nil))
}

// checkLogin fails if the provider needs a login and Codex has none that works.
// For a ChatGPT login Codex asks its service, so an outage is retried.
func (c *conn) checkLogin(ctx context.Context) error {
	for try := 0; ; try++ {
		var login struct {
			Account            *struct{}
			RequiresOpenaiAuth bool
		}
		err := c.call(ctx, "account/read", struct{}{}, &login)
		refused, ok := errors.AsType[*rpcError](err)
		switch {
		case err == nil && login.RequiresOpenaiAuth && login.Account == nil:
			return NotLoggedIn("Codex is not logged in, or its login has expired")
		case !ok:
			return err
		case needsNewLogin(refused.Message):
			return NotLoggedIn("Codex's login has expired (" + brief(refused.Message) + ")")
		case try == accountRetries:
			fault := &agent.Fault{Kind: agent.Transient, Message: "Codex cannot check its login with the service (" + brief(refused.Message) + "); try again later"}
			return problem.New(problem.Broken, "%w", fault).Then("codex doctor", "codex login")
		}
		select {
		case <-time.After(accountBackoff << try):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// needsNewLogin goes by Codex's words, because every failure of account/read has the same code.
func needsNewLogin(message string) bool {
	for _, words := range []string{"unauthorized", "selected workspace missing", "requires a ChatGPT account id", "sign in again"} {
		if strings.Contains(message, words) {
			return true
		}
	}
	return false
}

// NotLoggedIn is a LoggedOut fault that names the command to log in.
func NotLoggedIn(message string) error {
	return problem.New(problem.Broken, "%w", &agent.Fault{Kind: agent.LoggedOut, Message: message}).Then("codex login")
}
