package git

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"belay/internal/proc"
)

// call is one git process.
type call struct {
	args   []string
	dir    string
	env    []string
	config []string // keys and values, in turn
	stdin  []byte
	pipe   *os.File  // in place of stdin, for input that is written while git runs
	stdout io.Writer // nil captures the output
	stderr io.Writer // nil puts it in the error
}

// pinned are the settings that no configuration file may change.
var pinned = []string{
	"core.hooksPath", os.DevNull,
	"core.fsmonitor", "false",
	"core.untrackedCache", "false",
	"core.splitIndex", "false",
	"core.ignoreStat", "false",
	"core.safecrlf", "false",
	"core.quotePath", "false",
	"core.bigFileThreshold", "512m",
	"credential.interactive", "false",
	"gc.auto", "0",
	"i18n.commitEncoding", "UTF-8",
	"maintenance.auto", "false",
	"submodule.recurse", "false",
}

// inheritable tells whether a variable may reach git: those that say who the
// user is or how to reach a server may, those that redirect git may not.
func inheritable(name string) bool {
	rest, isGit := strings.CutPrefix(name, "GIT_")
	return !isGit || strings.HasPrefix(rest, "SSH") || strings.HasPrefix(rest, "SSL_") || slices.Contains([]string{
		"AUTHOR_NAME", "AUTHOR_EMAIL", "COMMITTER_NAME", "COMMITTER_EMAIL",
		"CONFIG_GLOBAL", "CONFIG_SYSTEM", "CONFIG_NOSYSTEM", "EXEC_PATH", "CEILING_DIRECTORIES",
	}, rest)
}

// safeDirectories keeps the one setting that CI systems must pass by environment.
func safeDirectories() (config []string) {
	count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT"))
	for i := range count {
		key, set := os.LookupEnv(fmt.Sprint("GIT_CONFIG_KEY_", i))
		if !set {
			break
		}
		if strings.EqualFold(key, "safe.directory") {
			config = append(config, key, os.Getenv(fmt.Sprint("GIT_CONFIG_VALUE_", i)))
		}
	}
	return config
}

func (c call) environment() []string {
	env := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return !inheritable(name)
	})
	env = append(env, "LC_ALL=C", "GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "SSH_ASKPASS_REQUIRE=never",
		"GCM_INTERACTIVE=never", "GIT_OPTIONAL_LOCKS=0", "GIT_LITERAL_PATHSPECS=1", "GIT_NO_REPLACE_OBJECTS=1", "GIT_FLUSH=0")
	config := slices.Concat(safeDirectories(), pinned, eventsOff, c.config)
	for i := range len(config) / 2 {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, config[2*i]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, config[2*i+1]))
	}
	return append(append(env, fmt.Sprint("GIT_CONFIG_COUNT=", len(config)/2)), c.env...)
}

// run gives what git printed, even if it failed.
func (c call) run(ctx context.Context) ([]byte, error) {
	c, err := c.withoutNamedHooks(ctx)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	cmd := proc.Cmd{Args: append([]string{"git"}, c.args...), Dir: c.dir, Env: c.environment(), Stdout: c.stdout, Stderr: c.stderr}
	if c.stdout == nil {
		cmd.Stdout = &out
	}
	if c.stdin != nil {
		cmd.Stdin = bytes.NewReader(c.stdin)
	} else if c.pipe != nil {
		cmd.Stdin = c.pipe
	}
	if err := proc.Run(ctx, cmd); err != nil {
		return out.Bytes(), fmt.Errorf("git %s: %w", c.args[0], err)
	}
	return out.Bytes(), nil
}

func (c call) do(ctx context.Context) error {
	_, err := c.run(ctx)
	return err
}

func (c call) line(ctx context.Context) (string, error) {
	out, err := c.run(ctx)
	return strings.TrimSuffix(string(out), "\n"), err
}

// hash is line for a command that prints one id.
func (c call) hash(ctx context.Context) (Hash, error) {
	id, err := c.line(ctx)
	return Hash(id), err
}

// records splits output that was asked for with -z.
func (c call) records(ctx context.Context) ([]string, error) {
	out, err := c.run(ctx)
	if len(out) == 0 {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00"), err
}

func (c call) input(data []byte) call {
	c.stdin = data
	return c
}

func (c call) with(config ...string) call {
	c.config = slices.Concat(c.config, config)
	return c
}

func (c call) setenv(pairs ...string) call {
	c.env = slices.Concat(c.env, pairs)
	return c
}

// terminated joins records as -z input.
func terminated(records []string) []byte {
	var b []byte
	for _, record := range records {
		b = append(append(b, record...), 0)
	}
	return b
}

// saidNo tells an answer of "no", exit code 1, from a failure.
func saidNo(err error) bool {
	code, _ := proc.ExitCode(err)
	return code == 1
}
