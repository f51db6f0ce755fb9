package attempt

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"belay/internal/agent"
	"belay/internal/plan"
	"belay/internal/prompt"
	"belay/internal/run"
	"belay/internal/schema"
	"belay/internal/text"
)

// review has a fresh thread judge a snapshot. Whatever that thread writes is thrown away.
func (s *session) review(ctx context.Context, req Review, report Reporter) (result Result, err error) {
	var (
		g     errgroup.Group
		diff  *reviewDiff
		shape *schema.Schema
		conv  *conversation
	)
	c, on := req.Case, req.On
	if req.Step.ID != run.FinalID && !c.JudgesWholeGoal() { // The whole goal is judged against the documents, so that review has them all.
		if c.Documents, err = s.withoutCommittedText(ctx, c.Documents); err != nil {
			return result, err
		}
	}
	g.Go(func() (err error) { diff, err = readDiff(ctx, s.repo, on.Base, on.Commit); return err })
	g.Go(func() (err error) { shape, err = prompt.VerdictSchema(c); return err })
	g.Go(func() (err error) { conv, err = s.reviewer(ctx, req); return err })
	if err := g.Wait(); err != nil {
		return result, err
	}
	defer conv.close()
	c.Diff, c.Unshown, c.Decoded = diff.quoted, diff.unshown, diff.decoded
	var verdict run.Verdict
	result.Turn, err = conv.runTurn(ctx, exchange{
		agent: req.Agent, role: run.Reviewer,
		turn: agent.Turn{Prompt: conv.redactPrompt(prompt.Review(c)), Model: req.Model, Schema: shape.Strict()},
		accept: func(answer string) (err error) {
			verdict, err = prompt.ReadVerdict(c, shape, answer)
			return err
		},
	}, report)
	if err == nil {
		verdict = verdict.Rewrite(s.shared.redactor.String)
		result.Reviewed = &run.Reviewed{Tree: on.Tree, Verdict: verdict, Holds: s.personNeeded(req, verdict, &diff.whole)}
		for _, path := range diff.unshown {
			result.Reviewed.Unshown = append(result.Reviewed.Unshown, s.shared.redactor.String(path))
		}
	}
	return result, err
}

// reviewer prepares a thread in the clean room.
func (s *session) reviewer(ctx context.Context, req Review) (*conversation, error) {
	var skills []string
	var g errgroup.Group
	g.Go(func() (err error) {
		skills, err = s.local.machine.Commits.Skills(ctx, s.terms.Room.Base, req.On.Commit)
		return err
	})
	seat, err := s.room.Review(ctx, req.On)
	if err = cmp.Or(g.Wait(), err); err != nil {
		return nil, err
	}
	spec := agent.Spec{Sandbox: seat.Policy, Model: req.Model, Skills: skills}
	return s.local.newConversation(ctx, s.shared, req.Backend, run.Reviewer, spec, seat.SetUp)
}

// personNeeded lists the reasons why an attempt that passes must still wait for a person.
func (s *session) personNeeded(req Review, verdict run.Verdict, diff *boundedBuffer) []string {
	step := req.Step
	var reasons []string
	add := func(reason string, paths []string) {
		if len(paths) > 0 {
			reasons = append(reasons, reason+" ("+text.List(paths, 5)+")")
		}
	}
	changed := func(match func(string) bool) []string {
		return slices.DeleteFunc(req.Case.Attempt.Paths(), func(path string) bool { return !match(path) })
	}
	if verdict.Decision == run.Human {
		reasons = append(reasons, "the reviewer asks for one: "+text.Clip(text.Line(verdict.Summary), 300))
	}
	if verdict.Decision != run.Human && req.PersonObjected {
		reasons = append(reasons, "an earlier attempt was put to a person, and not approved")
	}
	reasons = slices.Concat(reasons, req.Case.Attempt.EvidenceHolds())
	if step.ID == run.FinalID {
		return reasons
	}
	if step.Human {
		reasons = append(reasons, "the plan says so")
	}
	add("it changes sensitive paths", changed(func(path string) bool { return plan.Match(s.terms.Sensitive, path) }))
	if step.Tests == plan.TestsAsk {
		add("it changes tests", changed(plan.IsTest))
	}
	add("it seems to add a credential", s.shared.redactor.Added(diff.kept.Bytes()))
	if diff.cut {
		reasons = append(reasons, "its diff is too large to search for credentials")
	}
	return reasons
}
