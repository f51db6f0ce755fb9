package mcp

import (
	"context"
	"encoding/json"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/internal/consent"
	"belay/internal/engine"
	"belay/internal/inspect"
	"belay/internal/problem"
	"belay/internal/text"
)

// Like approvalForm, each of these has a required field, and a grant defaults to no.
const (
	answerForm = `{"type":"object","properties":{"answer":{"type":"string","title":"Your answer"}},"required":["answer"]}`
	grantForm  = `{"type":"object","properties":{"grant":{"type":"boolean","title":"Grant it","default":false},` +
		`"answer":{"type":"string","title":"Your answer"}},"required":["grant"]}`
)

type answerArgs struct {
	target
	Step  string `json:"step,omitempty"`
	Text  string `json:"text,omitempty" jsonschema:"only if the user has already told you their answer"`
	Grant bool   `json:"grant,omitempty" jsonschema:"also ask for the paths or network that the worker needs"`
}

func (c call) answer(ctx context.Context, in answerArgs) (status, error) {
	if in.Text != "" || in.Grant {
		return c.report(c.engine.Reply(ctx, in.Run, in.Step, in.Text, in.Grant))
	}
	r, err := c.engine.Load(ctx, in.Run)
	if err == nil {
		err = r.RequireOpen()
	}
	if err != nil {
		return status{}, err
	}
	step, err := engine.Asker(r, in.Step)
	if err != nil {
		return status{}, err
	}
	v := c.engine.View(r)
	reply := engine.TypedReply{Step: step, Question: *v.Question(step), By: byElicitation}
	asked := v.Text(step) + " asks: " + text.Line(reply.Question.String())
	if !c.elicit.askForReply(ctx, &reply, asked, v.StepActions(inspect.ExactID(step)).Has(inspect.Grant)) {
		q := consent.Question{Text: asked, Command: "belay answer " + r.ID + text.Flag("--step", step)}
		return c.report(r, problem.New(problem.Paused, "%w", &consent.UnansweredError{Question: q}))
	}
	return c.report(c.engine.ReplyTyped(ctx, r.ID, reply))
}

// askForReply has the user enter a reply, and reports whether they gave one.
func (elicit elicitor) askForReply(ctx context.Context, reply *engine.TypedReply, asked string, grantable bool) bool {
	schema := answerForm
	if grantable {
		// What would be granted comes first, since a dialog drops what does not fit.
		schema, asked = grantForm, "Grant "+text.Line(reply.Question.Needs())+"?\n"+asked
	}
	if elicit == nil || len(asked) > maxQuestion {
		return false
	}
	filled, err := elicit(ctx, &sdk.ElicitParams{Message: asked, RequestedSchema: json.RawMessage(schema)})
	if err != nil || filled == nil || filled.Action != "accept" {
		return false
	}
	answer, _ := filled.Content["answer"].(string)
	grant, _ := filled.Content["grant"].(bool)
	reply.Text, reply.Grant = strings.TrimSpace(answer), grant && grantable
	return reply.Text != "" || reply.Grant
}
