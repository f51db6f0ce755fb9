package cli

import (
	"context"
	"fmt"
	"strings"

	"belay/internal/consent"
	"belay/internal/text"
	"belay/internal/view"
)

// ask puts the engine's question on the terminal.
func (a *app) ask(ctx context.Context, q consent.Question) (string, error) {
	if q.Plan != nil && (a.live.Unseen(q.Plan) || !a.terminal) {
		fmt.Fprintln(a.errOut, view.Plan(q.Plan, a.style))
	}
	for _, detail := range q.Details {
		fmt.Fprintln(a.errOut, "  "+text.Line(detail))
	}
	answer, err := a.readLine(ctx, text.Line(q.Text)+" [y/N] ")
	if strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes") {
		return "prompt", err
	}
	return "", err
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
