package engine

import (
	"context"

	"belay/internal/consent"
	"belay/internal/run"
)

// TypedReply is an answer that a person entered themselves, with the question in front of them.
type TypedReply struct {
	Step     string
	Question run.Question // as the run's view gave it
	Text     string
	Grant    bool
	By       string // where they entered it, in words for the journal
}

// ReplyTyped is Reply with no second question: entering the answer was the consent.
// If the step has moved on to another question meanwhile, the person is asked after all.
func (e *Engine) ReplyTyped(ctx context.Context, id string, reply TypedReply) (*run.Run, error) {
	ask := e.Ask
	defer func() { e.Ask = ask }()
	e.Ask = func(ctx context.Context, q consent.Question) (string, error) {
		now, err := e.Load(ctx, id)
		if err != nil {
			return "", err
		}
		if run.Digest(e.View(now).Question(reply.Step)) == run.Digest(&reply.Question) {
			return reply.By, nil
		}
		if ask == nil {
			return "", errChanged(id)
		}
		return ask(ctx, q)
	}
	return e.Reply(ctx, id, reply.Step, reply.Text, reply.Grant)
}
