package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"

	"belay/internal/reap"
)

// helperFlag, as its first argument, has belay's program act as the helper that
// runs inside a sandbox. A helperTask follows, and then the command to become.
const helperFlag = "--inside-sandbox"

// helperTask is what the helper does before it becomes the command.
type helperTask struct {
	NeedsProxy bool   `json:",omitempty"` // refuse to run unless Codex has closed the network
	Ports      []int  `json:",omitempty"` // listen on these, and hand the listeners to belay
	EnvFile    string `json:",omitempty"` // replace the environment by this file's
	Dir        string `json:",omitempty"`
	Probe      *trial `json:",omitempty"` // try these things and report, with no command to become
}

func (t helperTask) encode() string {
	data, _ := json.Marshal(t) // Its fields always encode.
	return string(data)
}

// The helper starts here and not in main, so that every program which links this
// package can be one, a test binary included.
func init() {
	if len(os.Args) < 3 || os.Args[1] != helperFlag {
		return
	}
	if err := runHelper(os.Args[2], os.Args[3:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func runHelper(encoded string, command []string) error {
	var task helperTask
	if err := json.Unmarshal([]byte(encoded), &task); err != nil {
		return fmt.Errorf("cannot read the sandbox helper's task: %w", err)
	}
	switch {
	case task.Probe != nil:
		return json.NewEncoder(os.Stdout).Encode(task.Probe.run())
	case len(command) == 0:
		return errors.New("the sandbox helper has no command")
	case task.NeedsProxy && os.Getenv("CODEX_NETWORK_PROXY_ACTIVE") == "":
		return errors.New("Codex left the network open; its requirements.toml must allow the network_proxy feature")
	}
	if len(task.Ports) > 0 {
		if err := sendListeners(task.Ports); err != nil {
			return fmt.Errorf("cannot forward a port into the sandbox: %w", err)
		}
	}
	env, err := task.environment()
	if err == nil && task.Dir != "" {
		err = os.Chdir(task.Dir)
	}
	if err == nil {
		err = syscall.Exec(command[0], command, env)
	}
	return fmt.Errorf("cannot run %s: %w", command[0], err)
}

func (t helperTask) environment() (env []string, err error) {
	if t.EnvFile == "" {
		return os.Environ(), nil
	}
	data, err := os.ReadFile(t.EnvFile)
	if err == nil {
		err = json.Unmarshal(data, &env)
	}
	for _, pair := range os.Environ() {
		if strings.HasPrefix(pair, reap.MarkPrefix) {
			env = append(env, pair)
		}
	}
	return env, err
}
