package codex

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"belay/internal/agent/execserver"
)

// environment is Codex's word for where a thread's commands and patches run.
type environment struct {
	ID  string `json:"environmentId"`
	Cwd string `json:"cwd"`
}

// takeEnvironmentID needs conn.mu. Codex cannot remove an environment, only
// replace it, so the IDs of closed threads are used again.
func (c *conn) takeEnvironmentID() string {
	if n := len(c.freeEnvironments); n > 0 {
		id := c.freeEnvironments[n-1]
		c.freeEnvironments = c.freeEnvironments[:n-1]
		return id
	}
	c.environments++
	return fmt.Sprintf("belay-%d", c.environments)
}

// addEnvironment tells Codex where the thread's sandbox is. Codex dials it in the background.
func (t *thread) addEnvironment(ctx context.Context, token string) error {
	var id string
	t.locked(func() { id = t.conn.takeEnvironmentID() })
	err := t.conn.call(ctx, "environment/add", struct {
		ID    string `json:"environmentId"`
		URL   string `json:"execServerUrl"`
		Token string `json:"authBearerToken"`
	}{id, t.endpoint.URL(), token}, nil)
	if err != nil {
		// The ID is not used again, because this request might still replace a later thread's environment.
		return explainRefusal("use belay's sandbox", err)
	}
	t.environment = environment{id, t.spec.WorkDir()}
	return nil
}

// selectEnvironment makes the sandbox the thread's only environment, and proves
// that it is: Codex must name it when asked, and must reach it through the bridge.
func (t *thread) selectEnvironment(ctx context.Context) error {
	environments := []environment{t.environment}
	chosen, err := t.conn.setPermissions(ctx, t.id, environments, permissionChoices(hasNetwork(t.spec), privateDirs(t.spec)))
	if err != nil {
		return err
	}
	var reply struct {
		Thread struct{ Environments []environment }
	}
	if err := t.conn.call(ctx, "thread/read", turnRef{ThreadID: t.id}, &reply); err != nil {
		return explainRefusal("say where an agent's commands run", err)
	}
	if !slices.Equal(reply.Thread.Environments, environments) {
		return unsupported("Codex did not apply belay's sandbox: it would run commands in %v", reply.Thread.Environments).Then(updateCodex, "belay doctor")
	}
	if chosen.nested {
		t.endpoint.Stop()
		if err := t.conn.checkNesting(ctx, t.spec); err != nil {
			return err
		}
	}
	_, err = t.connectSandbox(ctx)
	return err
}

const (
	connectLimit = time.Minute
	connectPause = 10 * time.Millisecond
)

// connectSandbox returns once the sandbox runs and Codex is connected to it.
func (t *thread) connectSandbox(ctx context.Context) (*execserver.Process, error) {
	process, err := t.endpoint.Start()
	if err != nil || process == t.connected {
		return process, err
	}
	ctx, release := process.Watch(ctx)
	defer release()
	deadline := time.Now().Add(connectLimit)
	for {
		// This makes Codex dial again. It fails while Codex is still giving up the last turn's connection.
		err := t.conn.call(ctx, "environment/info", environment{ID: t.environment.ID}, nil)
		if err == nil && isClosed(process.Connected()) {
			t.connected = process
			return process, nil
		}
		if _, refused := errors.AsType[*rpcError](err); err != nil && !refused {
			return nil, err
		}
		if time.Now().After(deadline) {
			return nil, NotConnected()
		}
		time.Sleep(connectPause)
	}
}

// NotConnected is the error for a Codex that did not connect to its sandbox, and so was given no prompt.
func NotConnected() error {
	return unsupported("Codex did not connect to belay's sandbox over loopback, so the agent was not started").Then("codex doctor", "belay doctor")
}
