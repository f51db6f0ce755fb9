package cli

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/consent"
	"belay/internal/engine"
	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/text"
)

func (a *app) answerCommand() *cobra.Command {
	var step string
	var grant bool
	cmd := a.jsonFlag(a.yesFlag(&cobra.Command{
		Use:   "answer [RUN] [TEXT]",
		Short: "Answer a worker or planner that has stopped to ask",
		Long: `Record your answer to an agent's question. In a terminal, belay asks for TEXT if you leave it out.
It does no work: a running belay takes the answer up, and otherwise belay resume does.`,
		Example: `  belay answer "Keep the old name as an alias"
  belay answer --step api --grant`,
		Args: cobra.MaximumNArgs(2), ValidArgsFunction: a.completeRuns,
	}))
	cmd.RunE = a.withEngine(func(ctx context.Context, e *engine.Engine, args []string) error {
		name, answer := splitAnswerArgs(ctx, e, args)
		var r *run.Run
		var err error
		if answer == "" && !grant && a.interactive {
			r, err = a.answerAtPrompt(ctx, e, name, step)
		} else {
			r, err = e.Reply(ctx, name, step, answer, grant)
		}
		if err != nil {
			return err
		}
		return a.showStatus(r)
	})
	cmd.Flags().StringVar(&step, "step", "", "the `step`, if several ask")
	cmd.Flags().BoolVar(&grant, "grant", false, "also approve the paths or network that the worker needs")
	return cmd
}

// splitAnswerArgs tells a run from an answer. A lone argument is a run if it has the form of
// a whole id, or is four or more characters that begin one. So "1" and "a" are answers.
func splitAnswerArgs(ctx context.Context, e *engine.Engine, args []string) (name, answer string) {
	if len(args) == 2 {
		return args[0], args[1]
	}
	only := strings.Join(args, "")
	if regexp.MustCompile(`^[0-9a-f]{4,8}$`).MatchString(only) {
		if _, err := e.Load(ctx, only); err == nil || len(only) == 8 {
			return only, ""
		}
	}
	return "", only
}

// answerAtPrompt shows an open question on the terminal, and records what the person types.
func (a *app) answerAtPrompt(ctx context.Context, e *engine.Engine, name, step string) (*run.Run, error) {
	r, err := e.Load(ctx, name)
	if err != nil {
		return nil, err
	}
	if step, err = engine.Asker(r, step); err != nil {
		return nil, err
	}
	question, grant := r.OpenQuestion(step), false
	fmt.Fprintf(a.errOut, "\n%s asks: %s\n", step, text.Block(question.Text))
	if needs := question.Needs(); needs != "" && r.Contract.Workflow == nil {
		by, err := a.ask(ctx, consent.Question{Text: "Grant it " + needs + "?"})
		if err != nil {
			return nil, err
		}
		grant = by != ""
	}
	answer, err := a.readLine(ctx, "Your answer (Enter for none): ")
	if err != nil {
		return nil, err
	}
	if answer == "" && !grant {
		return nil, problem.New(problem.Paused, "you gave no answer, so %s still waits", step).Then(r.AnswerCommand(step))
	}
	// What was typed is the consent, unless the run has moved on to another question meanwhile.
	ask := e.Ask
	defer func() { e.Ask = ask }()
	e.Ask = func(ctx context.Context, q consent.Question) (string, error) {
		if now, err := e.Load(ctx, r.ID); err != nil || run.Digest(now.OpenQuestion(step)) != run.Digest(question) {
			return ask(ctx, q)
		}
		return run.ByPrompt, nil
	}
	return e.Reply(ctx, r.ID, step, answer, grant)
}

// answerAndResume puts the questions that stopped a run to the person at the terminal, and goes on
// for as long as they answer. stop is how the run last stopped, and the result is how it ends.
func (a *app) answerAndResume(ctx context.Context, e *engine.Engine, r *run.Run, order engine.Order, stop error) (*run.Run, error) {
	for problem.KindOf(stop) == problem.Paused && stop != nil && !r.Live && r.Stop != nil {
		e.Flush()
		answered := false
		for _, id := range r.Askers() {
			if now, err := a.answerAtPrompt(ctx, e, r.ID, id); err == nil {
				r, answered = now, true
			} else if problem.KindOf(err) != problem.Paused {
				return r, err
			}
		}
		if !answered {
			break
		}
		now, err := e.Resume(ctx, r.ID, order)
		stop = err
		if now != nil {
			r = now
		}
	}
	return r, stop
}
