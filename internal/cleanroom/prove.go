package cleanroom

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"belay/internal/git"
	"belay/internal/plan"
	"belay/internal/run"
	"belay/internal/testreport"
	"belay/internal/text"
)

// prove runs the step's checks on the base plus its test files alone.
func (j *judgement) prove(ctx context.Context) (*run.Proof, error) {
	repo, on := j.room.env.host.repo, j.c.On
	changes, err := repo.Changes(ctx, on.Base, on.Commit)
	if err != nil {
		return nil, err
	}
	changes = slices.DeleteFunc(changes, func(c git.Change) bool { return !plan.IsTest(c.Path) })
	proof := &run.Proof{Tests: []string{}}
	for _, c := range changes {
		proof.Tests = append(proof.Tests, c.Path)
	}
	if on.Tree, err = repo.Apply(ctx, on.Base, changes); err == nil {
		on.Commit, err = repo.Commit(ctx, on.Tree, "Tests of step "+j.room.who, on.Base)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot put the step's tests on its base: %w", err)
	}
	on.ExactSetup = false
	v, err := j.room.visit(ctx, on, "(with only the change's tests) ")
	if failed, ok := errors.AsType[*SetupError](err); ok && !failed.OnBase {
		failed.Result.Unproved = "setup fails with only the change's tests, so they did not run"
		proof.Results = run.Results{failed.Result}
		return proof, nil
	} else if err != nil {
		return nil, err
	}
	trials, err := v.tryAll(ctx, j.c.Prove, true)
	if err != nil {
		return nil, err
	}
	for i, t := range trials {
		if !t.result.Passed {
			if err := j.weighProof(ctx, i, &t); err != nil {
				return nil, err
			}
		}
		proof.Results = append(proof.Results, t.result)
	}
	slices.SortStableFunc(proof.Results, func(a, b run.CheckResult) int { return proofRank(a) - proofRank(b) })
	return proof, nil
}

// proofRank puts first the result that says most.
func proofRank(c run.CheckResult) int {
	return slices.Index([]bool{c.Proves(), !c.Passed && c.Tests != nil, !c.Passed, true}, true)
}

// weighProof says which tests a failure without the rest of the change proves, or why it proves none.
func (j *judgement) weighProof(ctx context.Context, i int, without *trial) error {
	result := &without.result
	command, with := text.Clip(text.Line(result.Command), 120), j.trials[result.Command]
	if result.Obstacle != nil && !NeedsBase(*result) {
		return &ObstacleError{*result}
	}
	result.Obstacle = nil // The whole change passed in the same sandbox.
	if with.report.Recognized() {
		change, err := j.readChange(ctx)
		p := testreport.Prove(without.report, with.report, change)
		s := testreport.Summarize(without.report)
		switch result.Tests = summarize(s, *without); {
		case p.Proved.Count > 0:
			result.Tests.Proved = names(p.Proved)
		case p.Unbuilt.Count > 0:
			result.Unproved = "without the rest of the change its tests only fail to build or import, which shows no fault: " + text.List(names(p.Unbuilt), 5)
		case s.NewFailures.Count > 0:
			result.Unproved = command + " was already red: no test that the change added or edited fails without it, only " + text.List(names(s.NewFailures), 5)
		default:
			result.Unproved = command + " fails without the rest of the change, but in no test"
		}
		return err
	}
	// A linter or a build fails for want of the change's code. Beside a check that names tests, that shows nothing.
	if slices.ContainsFunc(j.c.Prove, func(c plan.Check) bool { return j.trials[c.Run].report.Recognized() }) {
		result.Unproved = command + " fails without the rest of the change, but names no test"
		return nil
	}
	base, _, err := j.room.baseline(ctx, j.c.On.Base, j.c.Prove[:i+1], false)
	if !base.result.Passed {
		result.Old, result.Unproved = true, command+" was already red without the change's tests, so its failure says nothing about them"
	}
	return err
}
