package mcp

import (
	"context"
	"encoding/json"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/internal/consent"
	"belay/internal/problem"
	"belay/internal/text"
)

// maxQuestion is the most that a dialog is trusted to show. A plan is never
// shortened for approval, so a longer one goes to the terminal.
const maxQuestion = 64 << 10

// approvalForm has a required field, so that a client which accepts empty forms by
// itself cannot agree for the user, and it starts at no, so that a stray Enter cannot.
const approvalForm = `{"type":"object","properties":{"approve":{"type":"boolean","title":"Go ahead","default":false}},"required":["approve"]}`

const planEnd = "End of plan"

// byElicitation is what the journal records for an answer that was given in the client's dialog.
const byElicitation = "elicitation"

// elicitor puts a form to the client's user.
type elicitor func(context.Context, *sdk.ElicitParams) (*sdk.ElicitResult, error)

func canAsk(req *sdk.CallToolRequest) bool {
	c := req.ClientCapabilities()
	return c != nil && c.Elicitation != nil && (c.Elicitation.Form != nil || c.Elicitation.URL == nil)
}

// ask is a consent.Asker. A client may decline or cancel without showing the
// form, as Codex does under some policies, so neither is taken as the user's no.
func (elicit elicitor) ask(ctx context.Context, q consent.Question) (string, error) {
	unanswered := problem.New(problem.Paused, "%w", &consent.UnansweredError{Question: q}).Then(q.Command)
	message := questionMessage(q)
	if len(message) > maxQuestion {
		return "", unanswered
	}
	reply, err := elicit(ctx, &sdk.ElicitParams{Message: message, RequestedSchema: json.RawMessage(approvalForm)})
	if err != nil || reply == nil || reply.Action != "accept" {
		return "", unanswered
	}
	switch approve, answered := reply.Content["approve"].(bool); {
	case !answered:
		return "", unanswered
	case !approve:
		return "", nil
	}
	return byElicitation, nil
}

// questionMessage puts first what must not be missed: Codex's dialog silently drops what does not fit the window.
func questionMessage(q consent.Question) string {
	lines := []string{text.Line(q.Text)}
	for _, detail := range q.Details {
		lines = append(lines, text.Line(detail))
	}
	if r := q.Plan; r != nil {
		lines = append(lines, `If you cannot see "`+planEnd+`" below, first read it all with: belay plan show `+r.ID)
		if len(r.Changes) > 0 {
			lines = append(lines, "Changed: "+text.List(r.Changes, 5))
		}
		lines = append(lines, strings.ReplaceAll(strings.TrimSpace(preview(r)), "\n\n", "\n"), planEnd)
	}
	return strings.Join(lines, "\n")
}
