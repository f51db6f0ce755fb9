package mcp

import (
	"cmp"
	"context"
	"os"
	"runtime"
	"time"

	"belay/internal/problem"
	"belay/internal/proc"
)

type opened struct {
	In      string `json:"opened_in"`
	Command string `json:"command"`
}

// watch opens the dashboard beside the client, since the server has no terminal of its own.
func (c call) watch(ctx context.Context, in target) (opened, error) {
	r, err := c.engine.Load(ctx, in.Run)
	if err != nil {
		return opened{}, err
	}
	self, err := os.Executable()
	if err != nil {
		return opened{}, err
	}
	command := "belay watch " + r.ID
	args, returnsAtOnce := terminal(runtime.GOOS, os.Getenv, c.engine.Repo.Root, []string{self, "watch", r.ID})
	switch {
	case args == nil:
		return opened{}, problem.New(problem.Paused, "there is no tmux session or desktop to open the dashboard in; the user can open it in any terminal").Then(command)
	case returnsAtOnce:
		limited, cancel := context.WithTimeout(ctx, 30*time.Second)
		defer cancel()
		err = proc.Run(limited, proc.Cmd{Args: args, Dir: c.engine.Repo.Root})
	default:
		_, err = proc.Detach(proc.Cmd{Args: args, Dir: c.engine.Repo.Root})
	}
	if err != nil {
		return opened{}, problem.New(problem.Broken, "cannot open the dashboard (%w); the user can open it in any terminal", err).Then(command)
	}
	return opened{In: args[0], Command: command}, nil
}

// terminal is the command that shows program in a new pane or window, or nil.
// It either returns at once, or lasts as long as the window. No shell reads a path unquoted.
func terminal(system string, env func(string) string, dir string, program []string) (args []string, returnsAtOnce bool) {
	switch {
	case env("TMUX") != "":
		args = []string{"tmux", "split-window", "-d", "-h"}
		if config := env("XDG_CONFIG_HOME"); config != "" { // a pane gets the environment of tmux's server
			args = append(args, "-e", "XDG_CONFIG_HOME="+config)
		}
		return append(args, program...), true
	case system == "darwin":
		const script = `tell application "Terminal" to do script "cd " & quoted form of item 1 of argv & " && " & ` +
			`quoted form of item 2 of argv & " " & item 3 of argv & " " & item 4 of argv`
		return append([]string{"osascript", "-e", "on run argv", "-e", script, "-e", "end run", dir}, program...), true
	case system == "windows":
		return append([]string{"wt", "--startingDirectory", "."}, program...), false
	case env("DISPLAY")+env("WAYLAND_DISPLAY") != "":
		return append([]string{cmp.Or(env("TERMINAL"), "x-terminal-emulator"), "-e"}, program...), false
	}
	return nil, false
}
