package codex

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"belay/internal/agent"
	"belay/internal/problem"
	"belay/internal/proc"
	"belay/internal/reap"
	"belay/internal/text"
)

const (
	startLimit = 2 * time.Minute // Codex may migrate its database first
	exitLimit  = 2 * time.Second
)

// unwanted are frequent or large notifications that nothing here reads.
var unwanted = []string{
	"thread/started", "thread/status/changed", "thread/readState/changed", "thread/settings/updated", "turn/diff/updated",
	"item/agentMessage/delta", "item/plan/delta", "item/commandExecution/outputDelta", "item/fileChange/outputDelta",
	"item/fileChange/patchUpdated", "item/reasoning/summaryTextDelta", "item/reasoning/summaryPartAdded", "item/reasoning/textDelta",
	"thread/environment/connected", "thread/environment/disconnected",
}

// launch starts one Codex process in the background.
func launch(options Options, kind connKind) *conn {
	ctx, kill := context.WithCancelCause(context.Background())
	c := newConn(options, kill)
	go func() {
		err := c.serve(ctx, kind)
		kill(nil)
		c.err = c.explainExit(err)
		close(c.exited)
	}()
	return c
}

func appServerCommand(options Options, kind connKind) proc.Cmd {
	cmd := options.Command("app-server", "-c", "thread_unload_delay_secs=0")
	if kind == remoteOnly {
		// With plugins on, Codex would begin by syncing them, though no thread here gets one.
		cmd.Args = append(cmd.Args, "-c", "features.plugins=false")
		cmd.Env = append(cmd.Env, ExecServerVariable+"=none")
	}
	if options.getenv(apiKeyVariable) != "" {
		cmd.Args = append(cmd.Args, "-c", "cli_auth_credentials_store="+memoryStore)
	}
	return cmd
}

// withoutLSBRelease gives a PATH, with a new directory in dir, on which lsb_release fails at once. Codex
// runs that script twice before it first answers, and otherwise reads the same facts from /etc/os-release.
func withoutLSBRelease(options Options, dir string) []string {
	bin := filepath.Join(dir, "bin")
	if os.Mkdir(bin, 0o700) != nil || os.Symlink("/bin/false", filepath.Join(bin, "lsb_release")) != nil {
		return nil // Codex only starts more slowly.
	}
	return []string{"PATH=" + bin + string(os.PathListSeparator) + options.getenv("PATH")}
}

// serve runs the process to its end.
func (c *conn) serve(ctx context.Context, kind connKind) error {
	cmd := appServerCommand(c.options, kind)
	// Codex would load a project's settings from its working directory.
	dir, err := os.MkdirTemp("", "belay-codex-")
	if err != nil {
		return fmt.Errorf("make a working directory for it: %w", err)
	}
	defer os.RemoveAll(dir) // An MCP server may have left files there.
	if c.dir, err = filepath.EvalSymlinks(dir); err != nil {
		return fmt.Errorf("resolve its working directory: %w", err)
	}
	if kind == remoteOnly { // The user's MCP servers get their PATH as it is.
		cmd.Env = append(cmd.Env, withoutLSBRelease(c.options, dir)...)
	}
	stdin, requests, err := os.Pipe()
	if err != nil {
		return fmt.Errorf("make a pipe to it: %w", err)
	}
	defer requests.Close()

	lines := &lineWriter{limit: maxLine, handle: c.receive, overflow: c.kill}
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = dir, stdin, lines, &c.stderr
	c.requests = requests
	wait, err := reap.Start(ctx, cmd)
	stdin.Close()
	if err != nil {
		return err
	}
	go c.initialize(ctx)
	go func() {
		select {
		case <-c.closing:
			requests.Close() // on which Codex saves its threads and stops its children
		case <-ctx.Done():
		}
	}()
	return wait()
}

func (c *conn) initialize(ctx context.Context) {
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
	params.Client.Name, params.Client.Version = "belay", c.options.Version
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
	case <-c.exited:
	case <-time.After(exitLimit):
		c.kill(errClosed)
		<-c.exited
	}
}

// explainExit tells a Codex that cannot start, which trying again will not mend,
// from one that died.
func (c *conn) explainExit(err error) error {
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
	// An old Codex may not have this command or its flags at all.
	ctx, cancel := context.WithTimeout(context.Background(), exitLimit)
	defer cancel()
	if version, err := c.options.AskVersion(ctx); err == nil && version != "" {
		if err := CheckVersion(version); err != nil {
			return err
		}
	}
	return CannotStart(cause)
}

// CannotStart is the error for a Codex that exits before it does any work.
func CannotStart(cause string) error {
	return problem.New(problem.Broken, "Codex did not start (%s)", Brief(cause)).Then("codex doctor", updateCodex)
}

func isClosed(ch <-chan struct{}) bool {
	select {
	case <-ch:
		return true
	default:
		return false
	}
}
