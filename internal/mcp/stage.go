package mcp

import (
	"context"

	"belay/internal/git"
	"belay/internal/inspect"
	"belay/internal/run"
)

// staged is a status, with the evidence of a stage that is already done.
type staged struct {
	status
	Evidence []evidence `json:"evidence,omitempty"`
}

// evidence is the results of the checks and the review of a step's latest snapshot.
type evidence struct {
	Step     string        `json:"step"`
	Tree     git.Hash      `json:"tree"`
	Checks   []checkResult `json:"checks,omitempty"`
	Decision run.Decision  `json:"decision,omitempty"`
	Review   string        `json:"review,omitempty"`
}

type checkResult struct {
	Command string `json:"command"`
	Passed  bool   `json:"passed"`
	Tests   string `json:"tests,omitempty"`
}

func stage(which run.Stage) func(call, context.Context, target) (staged, error) {
	return func(c call, ctx context.Context, in target) (out staged, err error) {
		r, steps, err := c.engine.Stage(ctx, in.Run, which, true)
		var more int
		out.status, err = c.report(r, err)
		v := c.engine.View(r)
		shorten := func(s *run.Step) evidence { return evidenceOf(v.Evidence(inspect.ExactID(s.ID))) }
		if out.Evidence, more = listPage(steps, 0, maxListBytes, shorten); more > 0 {
			out.More = `belay_show with part "logs" has the other steps' evidence`
		}
		return out, err
	}
}

func evidenceOf(step inspect.Evidence) evidence {
	a := step.Attempt
	e := evidence{Step: step.Terms.ID, Tree: a.Tree}
	if a.Checked != nil {
		for _, c := range a.Checked.Results {
			e.Checks = append(e.Checks, checkResult{clip(c.Command, 200), c.Passed, clip(c.Detail(), 400)})
		}
	}
	if a.Reviewed != nil {
		e.Decision, e.Review = a.Reviewed.Verdict.Decision, clip(a.Reviewed.Verdict.Summary, 600)
	}
	return e
}
