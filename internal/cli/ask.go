package cli

import (
	"context"
	"fmt"
	"strings"

	"belay/internal/consent"
	"belay/internal/run"
	"belay/internal/text"
	"belay/internal/view"
)

// ask puts the engine's question on the terminal.
func (a *app) ask(ctx context.Context, q consent.Question) (string, error) {
	if q.Plan != nil && (a.live.MarkPlanShown(q.Plan) || !a.terminal) {
		fmt.Fprintln(a.errOut, view.Plan(q.Plan, a.style))
	}
	for _, detail := range q.Details {
		fmt.Fprintln(a.errOut, "  "+text.Line(detail))
	}
	answer, err := a.readLine(ctx, text.Line(q.Text)+" [y/N] ")
	if isAnswer(answer, "yes") {
		return run.ByPrompt, err
	}
	return "", err
}

// askForCheck gives the command that the person types, or the suggested ones if they accept those.
// Belay's other prompts take y or n, so neither is read as a command.
func (a *app) askForCheck(ctx context.Context, suggested []string) (checks []string, accepted bool, err error) {
	question := "Which command must pass? "
	if len(suggested) > 0 {
		question += "[" + strings.Join(suggested, " && ") + "] "
	}
	answer, err := a.readLine(ctx, question)
	switch {
	case err != nil:
		return nil, false, err
	case isAnswer(answer, "no") && len(suggested) > 0:
		return a.askForCheck(ctx, nil)
	case answer == "" || isAnswer(answer, "yes") || isAnswer(answer, "no"):
		return suggested, len(suggested) > 0, nil
	}
	return []string{answer}, false, nil
}

// isAnswer reports whether an answer is the word or its first letter.
func isAnswer(answer, word string) bool {
	return strings.EqualFold(answer, word) || strings.EqualFold(answer, word[:1])
}

// readLine gives "" at the end of input.
func (a *app) readLine(ctx context.Context, prompt string) (string, error) {
	fmt.Fprint(a.errOut, prompt)
	typed := make(chan string, 1)
	go func() {
		line, _ := a.in.ReadString('\n') // the end of input is no answer
		typed <- strings.TrimSpace(line)
	}()
	select {
	case <-ctx.Done():
		fmt.Fprintln(a.errOut)
		return "", ctx.Err()
	case line := <-typed:
		return line, nil
	}
}
