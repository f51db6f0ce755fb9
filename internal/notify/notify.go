// Package notify tells the user that a run has stopped: on the desktop, and through a command of their own.
package notify

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/gen2brain/beeep"

	"belay/internal/proc"
	"belay/internal/text"
)

const (
	// CommandTimeout is how long the user's command may take.
	CommandTimeout = 10 * time.Second
	// desktopTimeout is how long a desktop has to take a notification.
	desktopTimeout = 2 * time.Second
	// Attention is how long a person is taken to keep watching a command that they typed.
	Attention = 10 * time.Second
	// offVariable turns off the bell and desktop notifications.
	offVariable = "BELAY_NO_ALERTS"
)

// Alerts reports whether the user accepts a bell and desktop notifications.
func Alerts() bool { return os.Getenv(offVariable) == "" }

// Command runs the user's command in dir, with a status on its standard input. Its output is dropped.
func Command(ctx context.Context, args []string, dir string, status []byte) error {
	ctx, cancel := context.WithTimeoutCause(ctx, CommandTimeout, fmt.Errorf("it took more than %s", text.Duration(CommandTimeout)))
	defer cancel()
	if err := proc.Run(ctx, proc.Cmd{Args: args, Dir: dir, Stdin: bytes.NewReader(status)}); err != nil {
		return fmt.Errorf("the notify command failed: %w", err)
	}
	return nil
}

// Desktop shows a notification, if there is a desktop. A failure is only logged, since the run's own output says the same.
// Neither text may begin with a hyphen, which the programs that the library falls back on would take for a flag.
func Desktop(title, body string) {
	if !Alerts() || testing.Testing() || !hasDesktop(runtime.GOOS, os.Getenv) {
		return
	}
	beeep.AppName = "belay"
	done := make(chan error, 1)
	go func() { done <- beeep.Notify(text.Line(title), plainBody(runtime.GOOS, body), "") }()
	select {
	case err := <-done:
		slog.Debug("desktop notification", "error", err)
	case <-time.After(desktopTimeout):
		slog.Debug("the desktop did not take the notification in time")
	}
}

// hasDesktop is asked first because, with no session bus, the library would try to start one.
func hasDesktop(system string, env func(string) string) bool {
	switch {
	case env("CI") != "":
		return false
	case system == "darwin":
		return env("SSH_CONNECTION") == ""
	}
	return env("DISPLAY")+env("WAYLAND_DISPLAY") != ""
}

// plainBody keeps text from being read as markup, which Linux desktops allow in a body.
// notify-send also expands backslash escapes, which could spell markup.
func plainBody(system, body string) string {
	body = text.Block(body)
	if system == "darwin" {
		return body
	}
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `\`, "&#92;").Replace(body)
}
