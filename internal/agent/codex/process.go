package codex

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"belay/internal/agent"
	"belay/internal/problem"
	"belay/internal/proc"
	"belay/internal/reap"
	"belay/internal/text"
)

const (
	// marker tells a belay that an agent starts that it must not start agents itself.
	marker = "BELAY_AGENT=1"

	startLimit = 2 * time.Minute // Codex may migrate its database first
	exitLimit  = 2 * time.Second
)

// unwanted are frequent or large notifications that nothing here reads.
var unwanted = []string{
	"thread/started", "thread/status/changed", "thread/readState/changed", "thread/settings/updated", "turn/diff/updated",
	"item/agentMessage/delta", "item/plan/delta", "item/commandExecution/outputDelta", "item/fileChange/outputDelta",
	"item/fileChange/patchUpdated", "item/reasoning/summaryTextDelta", "item/reasoning/summaryPartAdded", "item/reasoning/textDelta",
}

// launch starts one Codex process in the background.
func launch(options Options) *conn {
	ctx, kill := context.WithCancelCause(context.Background())
	c := newConn(kill)
	go func() {
		err := c.serve(ctx, options)
		kill(nil)
		c.err = c.explain(err)
		close(c.dead)
	}()
	return c
}

// Command runs Codex with args.
func (o Options) Command(args ...string) proc.Cmd {
	env := slices.Concat(os.Environ(), []string{marker})
	if home := os.Getenv("CODEX_HOME"); home != "" {
		if absolute, err := filepath.Abs(home); err == nil {
			env = append(env, "CODEX_HOME="+absolute)
		}
	}
	return proc.Cmd{Args: append([]string{o.Codex.Path}, args...), Env: append(env, o.Codex.Env...)}
}

// serve runs the process to its end.
func (c *conn) serve(ctx context.Context, options Options) error {
	// Codex would load a project's settings from its working directory.
	dir, err := os.MkdirTemp("", "belay-codex-")
	if err != nil {
		return err
	}
	defer os.Remove(dir)
	stdin, requests, err := os.Pipe()
	if err != nil {
		return err
	}
	defer requests.Close()

	cmd := options.Command("app-server", "-c", "thread_unload_delay_secs=0")
	lines := &lineWriter{limit: maxLine, handle: c.receive, overflow: c.kill}
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = dir, stdin, lines, &c.stderr
	c.requests = requests
	wait, err := reap.Start(ctx, cmd)
	stdin.Close()
	if err != nil {
		return err
	}
	go c.greet(ctx, options.Version)
	go func() {
		select {
		case <-c.closing:
			requests.Close() // on which Codex saves its threads and stops its children
		case <-ctx.Done():
		}
	}()
	return wait()
}

func (c *conn) greet(ctx context.Context, version string) {
	ctx, cancel := context.WithTimeoutCause(ctx, startLimit, errors.New("it did not answer for "+text.Duration(startLimit)))
	defer cancel()
	var params struct {
		Client struct {
			Name    string `json:"name"`
			Version string `json:"version"`
		} `json:"clientInfo"`
		Capabilities struct {
			Experimental bool     `json:"experimentalApi"`
			Unwanted     []string `json:"optOutNotificationMethods"`
		} `json:"capabilities"`
	}
	params.Client.Name, params.Client.Version = "belay", version
	params.Capabilities.Experimental, params.Capabilities.Unwanted = true, unwanted
	var reply struct{ UserAgent, CodexHome string }
	if err := c.call(ctx, "initialize", params, &reply); err != nil {
		c.kill(err)
		return
	}
	_, rest, _ := strings.Cut(reply.UserAgent, "/")
	c.version, _, _ = strings.Cut(rest, " ")
	c.home = reply.CodexHome
	c.write(outgoing{Method: "initialized"})
	close(c.ready)
}

// shutDown lets Codex exit by itself, and kills it if it is slow to.
func (c *conn) shutDown() {
	c.closeOnce.Do(func() { close(c.closing) })
	select {
	case <-c.dead:
	case <-time.After(exitLimit):
		c.kill(errClosed)
		<-c.dead
	}
}

// explain tells a Codex that cannot start, which trying again will not mend,
// from one that died.
func (c *conn) explain(err error) error {
	code, exited := proc.ExitCode(err)
	cause := fmt.Sprint(err)
	if exited || err == nil {
		cause = strings.TrimSuffix(fmt.Sprintf("exit %d: %s", code, c.stderr.String()), ": ")
	}
	switch {
	case isClosed(c.closing):
		return errClosed
	case code < 0:
		return &agent.Fault{Kind: agent.Transient, Message: "Codex was killed by a signal"}
	case isClosed(c.ready):
		return &agent.Fault{Kind: agent.Transient, Message: "Codex stopped unexpectedly (" + cause + ")"}
	}
	return problem.New(problem.Broken, "Codex did not start (%s)", cause).Then("codex doctor", "npm install -g @openai/codex")
}

func isClosed(ch <-chan struct{}) bool {
	select {
	case <-ch:
		return true
	default:
		return false
	}
}
