package engine

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"belay/internal/agent"
	"belay/internal/cleanroom"
	"belay/internal/git"
	"belay/internal/plan"
	"belay/internal/problem"
	"belay/internal/prompt"
	"belay/internal/run"
	"belay/internal/schema"
	"belay/internal/text"
)

// maxScanned is the largest diff that is searched for credentials. A person must pass a larger one.
const maxScanned = 32 << 20

// review has a fresh read-only thread judge the step's snapshot.
func (s *stepRun) review(ctx context.Context, step run.Step) (err error) {
	a, id := step.Last(), run.ReviewerID(step.ID)
	var c prompt.Case
	s.read(func(r *run.Run) {
		c, err = s.reviewCase(r, step), s.admit(r, run.Reviewer, id, step.ID)
	})
	if err != nil {
		return err
	}
	var (
		g     errgroup.Group
		diff  boundedBuffer
		shape *schema.Schema
		talk  *conversation
	)
	g.Go(func() error { return s.Repo.Diff(ctx, git.DiffRequest{From: a.Base, To: a.Commit}, &diff) })
	g.Go(func() (err error) { shape, err = prompt.VerdictSchema(c); return err })
	g.Go(func() (err error) { talk, err = s.reviewer(ctx, s.subject(step, a.Commit, a.Tree, a.Base)); return err })
	if err := g.Wait(); err != nil {
		return err
	}
	defer talk.close()
	if diff.kept.Len() <= prompt.MaxDiff {
		c.Diff = diff.kept.String()
	}
	if step.ID != run.FinalID && bytes.Contains(diff.kept.Bytes(), []byte("\nBinary files ")) {
		diff = boundedBuffer{} // a credential may be in one, as in a database
		if err := s.Repo.Diff(ctx, git.DiffRequest{From: a.Base, To: a.Commit, Text: true}, &diff); err != nil {
			return err
		}
	}

	reviewed := &run.Reviewed{Step: step.ID, Attempt: a.Number, Tree: a.Tree}
	err = s.operate(ctx, job{
		agent: id, step: step.ID, attempt: a.Number, role: run.Reviewer, talk: talk,
		turn: func(bool) agent.Turn {
			s.read(func(r *run.Run) {
				if reviewer := r.Agent(id); reviewer != nil && reviewer.Note != "" {
					c.Note = reviewer.Note
				}
			})
			return agent.Turn{Prompt: prompt.Review(c), Model: s.c.Models.Reviewer, Schema: shape.Strict()}
		},
		accept: func(answer string) (_ json.RawMessage, err error) {
			reviewed.Verdict, err = prompt.ReadVerdict(c, shape, answer)
			return nil, err
		},
		finish: func(context.Context, string) ([]run.Body, error) {
			reviewed.Verdict = reviewed.Verdict.Rewrite(s.redactor.String)
			reviewed.Holds = s.personNeeded(step, reviewed.Verdict, &diff)
			return []run.Body{reviewed}, nil
		},
	})
	if unusable, ok := errors.AsType[*unusableError](err); ok {
		return localError{problem.New(problem.Paused, "step %q could not be reviewed: %w", step.ID, unusable).
			Then("belay logs "+s.id+" --agent "+id, "belay resume "+s.id)}
	}
	return err
}

// reviewer prepares a thread in the clean room.
func (s *stepRun) reviewer(ctx context.Context, on cleanroom.Subject) (*conversation, error) {
	var skills []string
	var g errgroup.Group
	g.Go(func() (err error) { skills, err = s.skillsAt(ctx, s.c.Base, on.Commit); return err })
	seat, err := s.room.Review(ctx, on)
	if err = cmp.Or(g.Wait(), err); err != nil {
		return nil, err
	}
	return s.converseAs(ctx, run.Reviewer, agent.Spec{Sandbox: seat.Policy, Model: s.c.Models.Reviewer, Skills: skills}, seat.SetUp)
}

func (d *driver) reviewCase(r *run.Run, step run.Step) prompt.Case {
	c := prompt.Case{
		Goal: step.Goal, Context: widerGoal(r, step), Criteria: r.Criteria(&step),
		Attempt: *step.Last(), SetAside: step.SetAside(), Suffix: d.c.Suffix,
	}
	for _, a := range step.Attempts[:len(step.Attempts)-1] {
		if a.Reviewed != nil {
			c.Earlier = append(c.Earlier, a.Reviewed.Verdict.Findings...)
		}
		if a.Answered != nil && !a.Answered.Approve {
			c.Note = a.Answered.Note
		}
	}
	if step.ID == run.FinalID {
		c.Source, c.Landed = d.c.Source, landed(r, r.Plan().IDs())
	}
	return c
}

// personNeeded lists the reasons why an attempt that passes must still wait for a person.
func (d *driver) personNeeded(step run.Step, verdict run.Verdict, diff *boundedBuffer) []string {
	var reasons []string
	add := func(reason string, paths []string) {
		if len(paths) > 0 {
			reasons = append(reasons, reason+" ("+text.List(paths, 5)+")")
		}
	}
	changed := func(match func(string) bool) []string {
		return slices.DeleteFunc(step.Last().Paths(), func(path string) bool { return !match(path) })
	}
	if verdict.Decision == run.Human {
		reasons = append(reasons, "the reviewer asks for one: "+text.Clip(text.Line(verdict.Summary), 300))
	}
	if verdict.Decision != run.Human && step.Doubted() {
		reasons = append(reasons, "an earlier attempt was put to a person, and not approved")
	}
	if step.ID == run.FinalID {
		return reasons
	}
	if step.Human {
		reasons = append(reasons, "the plan says so")
	}
	add("it changes sensitive paths", changed(func(path string) bool { return plan.Match(d.c.Sensitive, path) }))
	if step.Tests == plan.TestsAsk {
		add("it changes tests", changed(plan.IsTest))
	}
	add("it seems to add a credential", d.redactor.Added(diff.kept.Bytes()))
	if diff.cut {
		reasons = append(reasons, "its diff is too large to search for credentials")
	}
	return reasons
}

// boundedBuffer keeps the start of a diff.
type boundedBuffer struct {
	kept bytes.Buffer
	cut  bool
}

func (b *boundedBuffer) Write(p []byte) (int, error) {
	room := min(len(p), maxScanned-b.kept.Len())
	b.kept.Write(p[:room])
	b.cut = b.cut || room < len(p)
	return len(p), nil
}
