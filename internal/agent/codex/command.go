package codex

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/agent"
	"belay/internal/proc"
)

// ExecServerVariable tells Codex where to run commands: at a URL, nowhere if it
// is "none", and on the host if it is not set.
const ExecServerVariable = "CODEX_EXEC_SERVER_URL"

// Command runs Codex with args, outside the sandbox. It drops the user's own
// choice of an exec-server, which would come before belay's.
func (o Options) Command(args ...string) proc.Cmd {
	env := slices.DeleteFunc(slices.Concat(os.Environ(), o.Codex.Env), func(pair string) bool {
		return strings.HasPrefix(pair, "CODEX_EXEC_SERVER_")
	})
	// Codex would dial belay's bridge through the user's proxy.
	direct := strings.TrimPrefix(cmp.Or(o.getenv("NO_PROXY"), o.getenv("no_proxy"))+",127.0.0.1", ",")
	env = append(env, agent.Marker, "NO_PROXY="+direct, "no_proxy="+direct)
	if home := o.getenv("CODEX_HOME"); home != "" {
		if absolute, err := filepath.Abs(home); err == nil {
			env = append(env, "CODEX_HOME="+absolute)
		}
	}
	return proc.Cmd{Args: append([]string{o.Codex.Path}, args...), Env: env}
}

// getenv is the value of a variable for Codex.
func (o Options) getenv(name string) string {
	for _, pair := range slices.Backward(o.Codex.Env) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return os.Getenv(name)
}
