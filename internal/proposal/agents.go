package proposal

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"belay/internal/config"
	"belay/internal/problem"
	"belay/internal/run"
)

// fillAgents takes the review's rules and further reviewers from the settings.
func (p *Proposer) fillAgents(ctx context.Context, c *run.Contract, _ Terms) error {
	if c.InPlace || c.ReadOnly() {
		return nil // Nothing is reviewed.
	}
	// A checkout that has moved to another branch must not loosen the run, so rules only grow.
	for _, rule := range p.Settings.Review.Rules {
		if !slices.ContainsFunc(c.Agents.Rules, func(have config.ReviewRule) bool { return run.Digest(have) == run.Digest(rule) }) {
			c.Agents.Rules = append(slices.Clip(c.Agents.Rules), rule)
		}
	}
	c.Agents.Also = nil
	for _, wanted := range p.Settings.Review.Also {
		judge, err := p.judgeFor(ctx, *c, wanted)
		if err != nil {
			return fmt.Errorf("review.also: %w", err)
		}
		c.Agents.Also = append(c.Agents.Also, judge)
	}
	return nil
}

// judgeFor checks a further reviewer against its backend. On the first reviewer's backend, it has that one's model by default.
func (p *Proposer) judgeFor(ctx context.Context, c run.Contract, wanted config.Reviewer) (judge run.Judge, err error) {
	if judge.Backend, err = p.Backends.Describe(ctx, cmp.Or(wanted.Backend, c.ReviewBackend.Name)); err != nil {
		return judge, err
	}
	if judge.Backend.Name == run.Manual {
		return judge, problem.New(problem.Usage, "a reviewer cannot be manual; to have a person judge a step too, set human: true")
	}
	model := config.Model{Name: wanted.Model, Effort: wanted.Effort}
	if first := c.Models.Reviewer; judge.Backend.Name == c.ReviewBackend.Name && (model.Name == "" || model.Name == first.Name) {
		model = firstSet(model, first)
	}
	judge.Model, err = judge.Backend.Resolve(model)
	return judge, err
}
