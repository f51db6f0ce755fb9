package engine

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"runtime"
	"strings"

	"belay/internal/cleanroom"
	"belay/internal/consent"
	"belay/internal/inspect"
	"belay/internal/problem"
	"belay/internal/proc"
	"belay/internal/proposal"
	"belay/internal/sandbox"
	"belay/internal/text"
)

// Trial is a command to run on a run's result.
type Trial struct {
	Step           string   // its latest work, in place of the run's result
	Args           []string // the first is looked up on the sandbox's PATH; none means a shell
	Terminal       string   // its TERM, if all three streams are one
	Ports          []int    // of the host's loopback, besides the run's
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Ready          func(commit string) // if set, it is called once setup is done
}

// Try runs a command in the sandbox of a run's checks, on a worktree that is then thrown away.
// It records nothing. If the command fails, the error's kind is its exit code.
func (e *Engine) Try(ctx context.Context, name string, t Trial) error {
	if consent.Supervised() {
		return problem.New(problem.Paused, "an agent that belay supervises cannot start a sandbox")
	}
	r, err := e.store.Load(ctx, name)
	if err != nil {
		return err
	}
	change, err := e.Inspect().Change(ctx, r, inspect.DiffQuery{Step: t.Step})
	if err != nil {
		return err
	}
	if r.LastApproved == nil || change.From == change.To {
		return problem.New(problem.Usage, "run %s has no work to try there yet", r.ID).Then("belay status " + r.ID)
	}
	c := *r.LastApproved
	if err := (proposal.Terms{Ports: t.Ports}).ApplySandbox(&c, c.Sandbox); err != nil {
		return err
	}
	on := cleanroom.Subject{Commit: change.To, Base: c.Base}
	if on.Tree, err = e.Repo.Resolve(ctx, on.Commit.TreeOf()); err != nil {
		return fmt.Errorf("cannot read the run's work: %w", err)
	}
	for _, step := range r.Steps { // Setup has the network where it had for the checks.
		on.Network = on.Network || step.Network && (step.Gate != nil || step.ID == t.Step)
	}
	env, err := e.rooms.Env(ctx, cleanroom.TermsOf(c), cleanroom.Output{Redactor: e.secrets.Redactor(c.Base, c.Copy), Started: e.feed.started})
	if err != nil {
		return err
	}
	room := env.NewRoom("try")
	defer room.Release()
	seat, err := room.Review(ctx, on)
	e.feed.flush()
	if err != nil {
		return cleanroom.Explain(err, c.Sandbox, "belay try "+r.ID)
	}
	if !seat.SetUp {
		fmt.Fprintln(t.Stderr, "belay: setup fails on this work, so its dependencies are missing")
	}
	if t.Ready != nil {
		t.Ready(string(on.Commit))
	}
	return runTrial(ctx, env.Confiner(), seat.Policy, t)
}

// inTerminal is the shell script that gives a command a terminal of its own.
//
//go:embed try.sh
var inTerminal string

func runTrial(ctx context.Context, confiner sandbox.Confiner, policy sandbox.Policy, t Trial) error {
	name, command := "the shell", []string{proc.Shell}
	switch {
	case len(t.Args) > 0:
		name, command = text.Line(t.Args[0]), t.Args
	case t.Terminal != "":
		// The sandbox has the checkout's own path, so only the prompt can show that this is a copy.
		command = []string{proc.Shell, "-c", `export PS1='(belay try) $ '; command -v bash >/dev/null && exec bash --norc -i; exec sh -i`}
	}
	// The shell only finds the program. The arguments reach it as they are.
	args := append([]string{proc.Shell, "-c", `exec "$@"`, "belay try"}, command...)
	if t.Terminal != "" {
		policy.Env = append(policy.Env, "TERM="+t.Terminal)
	}
	if t.Terminal != "" && runtime.GOOS == "linux" {
		words := make([]string, len(command))
		for i, word := range command {
			words[i] = text.ShellWord(word)
		}
		args = []string{proc.Shell, "-c", inTerminal, "belay try", "exec " + strings.Join(words, " ")}
	}
	wait, err := confiner.Start(ctx, policy, sandbox.Command{Args: args, Stdin: t.Stdin, Stdout: t.Stdout, Stderr: t.Stderr})
	if err != nil {
		return err
	}
	err = wait()
	if code, ran := proc.ExitCode(err); ran && code > 0 {
		return problem.New(problem.Kind(code), "%s exited with %d", name, code)
	}
	return err
}
