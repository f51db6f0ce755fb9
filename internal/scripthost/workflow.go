// Package scripthost serves the calls of a workflow's script, over a driver.
package scripthost

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"belay/internal/driver"
	"belay/internal/git"
	"belay/internal/problem"
	"belay/internal/proposal"
	"belay/internal/run"
	"belay/internal/text"
	"belay/internal/workflow"
)

// errRestart ends a pass through a script, once its calls under way have finished.
var errRestart = errors.New("the script starts again")

// Run runs the script, replaying what is journaled, until no person has asked for more.
func Run(ctx context.Context, d *driver.Driver, repo *git.Repo, models *proposal.Proposer) error {
	for {
		var finished bool
		d.Ledger().Read(func(r *run.Run) { finished = r.Returned.Complete() })
		if finished {
			return nil
		}
		if d.Bounds().Only != "" {
			return d.RunAddedSteps(ctx)
		}
		h := &host{
			driver: d, ledger: d.Ledger(), contract: d.Contract(), repo: repo, models: models,
			requests: make(chan driver.StepRequest), failed: map[string]string{}, calls: map[string]workflow.AgentCall{},
		}
		if err := h.pass(ctx); !d.ScriptOutdated() || d.Halted() != nil || ctx.Err() != nil {
			return err
		}
	}
}

// pass runs the script once, and journals how it ended.
func (h *host) pass(ctx context.Context) error {
	w := h.contract.Workflow
	limits := workflow.Limits{Concurrency: h.driver.Bounds().Parallel, Redactor: h.driver.Redactor()}
	h.ledger.Read(func(r *run.Run) {
		limits.IDs = maps.Clone(r.CallIDs)
		h.logged = map[string]int{}
		for _, e := range r.Events {
			if note, ok := e.Body.(*run.Noted); ok {
				h.logged[note.Text]++
			}
		}
	})
	endScript := h.driver.BeginScript(func(id string) { h.runAgain(ctx, id) })
	scheduled := make(chan struct{})
	go func() {
		defer close(scheduled)
		h.driver.ServeSteps(ctx, h.requests)
	}()
	result, err := workflow.Run(ctx, workflow.Script{Name: w.Name, Origin: w.Origin, Source: w.Script}, w.Args, limits, h)
	close(h.requests)
	<-scheduled

	endScript()
	restart := h.driver.ScriptOutdated()
	h.reruns.Wait()
	switch kind := problem.KindOf(err); {
	case h.stop != nil:
		return h.stop
	case restart, err != nil && kind != problem.Usage && kind != problem.Blocked, ctx.Err() != nil:
		return err
	}
	returned := &run.Returned{Result: result, Failed: slices.Sorted(maps.Keys(h.failed))}
	if err != nil {
		returned.Error, _ = problem.Parts(err)
	}
	if err := h.ledger.Record(returned); err != nil {
		return err
	}
	return h.resultError(returned, err)
}

// resultError is the error of a script that failed, or some of whose calls did.
func (h *host) resultError(returned *run.Returned, scriptErr error) error {
	var reasons []string
	for _, id := range returned.Failed[:min(5, len(returned.Failed))] {
		reasons = append(reasons, "\n  "+id+": "+text.Clip(text.Line(h.failed[id]), 200))
	}
	switch {
	case scriptErr != nil && len(reasons) == 0 && h.contract.Workflow.Origin == workflow.BuiltIn:
		return problem.New(problem.KindOf(scriptErr), "%s", returned.Error).Then("belay cancel " + h.ledger.ID)
	case scriptErr != nil && len(reasons) == 0:
		return problem.New(problem.KindOf(scriptErr), "the script failed: %s\nAfter an edit, only calls that are new will run.", returned.Error).Then("belay resume " + h.ledger.ID)
	case len(reasons) == 0:
		return nil
	}
	cause := text.Count(len(returned.Failed), "call") + " of the workflow gave no result:" + strings.Join(reasons, "")
	if scriptErr != nil {
		cause += "\nThe script then failed: " + returned.Error
	}
	next := []string{"belay logs " + h.ledger.ID, "belay retry " + h.ledger.ID}
	h.ledger.Read(func(r *run.Run) {
		if len(r.Gates) > 0 && scriptErr == nil {
			next = append(next, "belay finalize "+h.ledger.ID+" --partial")
		}
	})
	return problem.New(problem.Blocked, "%s", cause).Then(next...)
}
