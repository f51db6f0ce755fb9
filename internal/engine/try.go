package engine

import (
	"context"
	"fmt"
	"io"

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
	Args           []string // the first is looked up on the sandbox's PATH
	Env            []string // further NAME=value pairs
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
	if e.feed.flush(); err != nil {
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

func runTrial(ctx context.Context, confiner sandbox.Confiner, policy sandbox.Policy, t Trial) error {
	policy.Env = append(policy.Env, t.Env...)
	// The shell only finds the program. The arguments reach it as they are.
	args := append([]string{proc.Shell, "-c", `exec "$@"`, "belay try"}, t.Args...)
	wait, err := confiner.Start(ctx, policy, sandbox.Command{Args: args, Stdin: t.Stdin, Stdout: t.Stdout, Stderr: t.Stderr})
	if err != nil {
		return err
	}
	err = wait()
	if code, ran := proc.ExitCode(err); ran && code > 0 {
		return problem.New(problem.Kind(code), "%s exited with %d", text.Line(t.Args[0]), code)
	}
	return err
}
