// Package cli is belay's command line. It parses flags and prints, and leaves decisions to the engine.
package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"

	"belay/internal/consent"
	"belay/internal/problem"
	"belay/internal/text"
)

// Main runs a command, and gives its exit code.
func Main(args []string) int {
	if err := startTrace(); err != nil {
		fmt.Fprintln(os.Stderr, "belay: "+text.Block(err.Error()))
		return int(problem.KindOf(err))
	}
	// The collector runs whenever the heap has doubled, and each run stalls on any child that is
	// starting. This block, whose pages are never touched, spares most short commands that.
	defer runtime.KeepAlive(make([]byte, 8<<20))
	ctx, stop := interruptible()
	defer stop()
	a := newApp()
	root := a.root()
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !a.began {
		err = problem.New(problem.Usage, "%s", strings.TrimSpace(err.Error())).Then(cmd.CommandPath() + " --help")
	}
	if errors.Is(err, context.Canceled) && problem.KindOf(err) != problem.Interrupted {
		err = problem.New(problem.Interrupted, "interrupted")
	}
	a.close()
	slog.Debug("command ended", "command", cmd.CommandPath(), "failed", err != nil)
	if err == nil {
		return 0
	}
	if write, ok := errors.AsType[*os.PathError](err); ok && write.Path == os.Stdout.Name() && errors.Is(write, syscall.EPIPE) {
		return int(problem.KindOf(err)) // the reader, such as head, has all that it wants
	}
	message := err.Error()
	if unanswered, ok := errors.AsType[*consent.UnansweredError](err); ok {
		message = fmt.Sprintf("%s There is no terminal to ask on.\nNext: %s --yes", unanswered.Question.Text, unanswered.Question.Command)
	}
	fmt.Fprintln(a.errOut, "belay: "+text.Block(message))
	return int(problem.KindOf(err))
}

// interruptible ends at the first signal, so that work is saved. A second ends the process.
func interruptible() (context.Context, func()) {
	ctx, cancel := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		<-signals
		cancel()
		<-signals
		os.Exit(int(problem.Interrupted))
	}()
	return ctx, cancel
}
