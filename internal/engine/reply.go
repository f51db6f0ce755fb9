package engine

import (
	"context"
	"slices"
	"strings"

	"belay/internal/consent"
	"belay/internal/problem"
	"belay/internal/proposal"
	"belay/internal/run"
	"belay/internal/text"
)

// maxReply bounds an answer, which every later prompt of its step may quote.
const maxReply = 64 << 10

// Asker names who has the open question that an answer is for: a step, or run.PlannerID.
// With no step, there must be only one.
func Asker(r *run.Run, step string) (string, error) {
	askers := r.Askers()
	switch {
	case slices.Contains(askers, step):
		return step, nil
	case step == "" && len(askers) == 1:
		return askers[0], nil
	case step == "" && len(askers) > 1:
		return "", problem.New(problem.Usage, "several steps have a question (%s); name one with --step", text.List(askers, 5)).Then("belay status " + r.ID)
	case step == "" || step == run.PlannerID:
		return "", problem.New(problem.Usage, "no question is open in run %s", r.ID).Then(r.Summary().Next...)
	}
	s, err := r.FindStep(step)
	if err != nil {
		return "", err
	}
	return "", problem.New(problem.Usage, "step %q has no open question: it is %s", step, r.StepStatus(s).State).Then(r.Summary().Next...)
}

// Reply answers the question of a step's worker, or of the planner, and does no work.
// With grant, it also approves the paths or network that the worker needs, as a revision.
func (e *Engine) Reply(ctx context.Context, name, step, answer string, grant bool) (*run.Run, error) {
	l, err := e.store.OpenUnfinished(ctx, name)
	if err != nil {
		return nil, err
	}
	if step, err = Asker(l.Run(), step); err != nil {
		return nil, err
	}
	reply := &run.Replied{Step: step, Text: strings.TrimSpace(answer), Granted: grant}
	question, digest := l.Run().OpenQuestion(step), l.Run().Digest
	if _, err := replyEvents(l.Run(), reply); err != nil {
		return nil, err
	}
	need, q := replyConsent(l.ID, reply, *question)
	if reply.By, err = e.consent(ctx, need, q); err != nil {
		return nil, err
	}
	return l.Run(), l.DecideDurably(func(r *run.Run) ([]run.Body, error) {
		if r.OpenQuestion(step) != question || r.Digest != digest {
			return nil, problem.New(problem.Paused, "the run changed while you were looking at the question").Then("belay status " + l.ID)
		}
		return replyEvents(r, reply)
	})
}

// replyEvents checks a reply to an open question, and gives what is to be journaled for it.
func replyEvents(r *run.Run, reply *run.Replied) ([]run.Body, error) {
	if s := r.Step(reply.Step); s != nil {
		reply.Attempt = s.Last().Number
	}
	switch {
	case len(reply.Text) > maxReply:
		return nil, problem.New(problem.Usage, "the answer is longer than %s", text.Size(maxReply))
	case reply.Text == "" && !reply.Granted:
		return nil, problem.New(problem.Usage, "give your answer as TEXT, after the run. The question is: %s", r.OpenQuestion(reply.Step))
	case !reply.Granted:
		return []run.Body{reply}, r.RequireOpen()
	}
	bodies, err := proposal.Grant(r, reply.Step, reply.By)
	return append(bodies, reply), err
}

// replyConsent says who may give a reply. A grant changes the plan, so it takes what approving one does.
func replyConsent(id string, reply *run.Replied, question run.Question) (consent.Policy, consent.Question) {
	need := consent.Trusted
	q := consent.Question{
		Text: "Send this answer to " + reply.Step + "?", Details: []string{"Question: " + question.Text},
		Command: "belay answer " + id + " --step " + reply.Step,
	}
	if reply.Granted {
		need, q.Text = consent.FullAuthority, "Grant step "+reply.Step+" "+question.Needs()+"?"
		q.Command += " --grant"
	}
	if reply.Text != "" {
		q.Details = append(q.Details, "Answer: "+reply.Text)
		if strings.HasPrefix(reply.Text, "-") {
			q.Command += " --"
		}
		q.Command += " " + text.ShellWord(reply.Text)
	}
	return need, q
}
