package mcp

import (
	"context"

	"belay/internal/engine"
	"belay/internal/run"
)

func (s *server) addRunTools() {
	add(s, "belay_approve", changes, "Ask the user to approve the plan or, with step, a step that waits for a person. It does no work; belay_resume does.", call.approve)
	add(s, "belay_reject", changes, "Ask the user to reject a step that waits for a person.", call.reject)
	add(s, "belay_answer", changes, "Put a worker's or the planner's question to the user, and record their answer. It does no work; belay_resume does.", call.answer)
	add(s, "belay_resume", changes, "Start or continue a run in the background, first asking the user for any approval that it lacks. Follow it with belay_status.", call.resume)
	add(s, "belay_retry", changes, "Ask the user, then give blocked steps or failed agents another try, and resume.", call.retry)
	add(s, "belay_check", changes, "Run just the checks on the snapshots that are ready, in the background; or give their results.", stage(run.Check))
	add(s, "belay_review", changes, "Run just the review on the snapshots that are ready, in the background; or give its verdicts.", stage(run.Review))
	add(s, "belay_submit", changes, "Under the manual backend: ask the user, then submit the edits in a step's worktree to its gate.", call.submit)
	add(s, "belay_finalize", changes, "Ask the user, then sign the receipt of a run that has passed and hand over its branch. Any checks run in the background: follow it with belay_status.", call.finalize)
	add(s, "belay_pause", changes, "Pause a run at its next safe point.", call.pause)
	add(s, "belay_stop", changes, "Interrupt a run now. It can be resumed.", call.stop)
	add(s, "belay_rollback", discards, "Ask the user, then undo a step and those that need it. Other gates land again in the background: follow it with belay_status.", call.rollback)
	add(s, "belay_cancel", discards, "Ask the user, then end a run for good. Its branch stays.", call.cancel)
}

type stepArgs struct {
	target
	Step string `json:"step,omitempty"`
	Note string `json:"note,omitempty" jsonschema:"the reason, which the step's next attempt is given"`
}

func (c call) approve(ctx context.Context, in stepArgs) (status, error) {
	if in.Step == "" {
		return c.report(c.engine.Approve(ctx, in.Run))
	}
	return c.report(c.engine.Answer(ctx, in.Run, in.Step, true, in.Note))
}

func (c call) reject(ctx context.Context, in stepArgs) (status, error) {
	return c.report(c.engine.Answer(ctx, in.Run, in.Step, false, in.Note))
}

type rollbackArgs struct {
	target
	Step string `json:"step"`
	Note string `json:"note,omitempty"`
}

func (c call) rollback(ctx context.Context, in rollbackArgs) (status, error) {
	return c.report(c.engine.Rollback(ctx, in.Run, in.Step, in.Note, true))
}

type resumeArgs struct {
	target
	bounds
	terms
}

func (c call) resume(ctx context.Context, in resumeArgs) (status, error) {
	order, err := in.order(in.terms)
	if err != nil {
		return status{}, err
	}
	return c.report(c.engine.Resume(ctx, in.Run, order))
}

type retryArgs struct {
	stepArgs
	Agent string `json:"agent,omitempty"`
	quota
	terms
}

func (c call) retry(ctx context.Context, in retryArgs) (status, error) {
	order, err := bounds{quota: in.quota}.order(in.terms)
	if err != nil {
		return status{}, err
	}
	return c.report(c.engine.Retry(ctx, in.Run, engine.Retry{Step: in.Step, Agent: in.Agent, Note: in.Note}, order))
}

type submitArgs struct {
	target
	Step string `json:"step,omitempty"`
}

func (c call) submit(ctx context.Context, in submitArgs) (status, error) {
	return c.report(c.engine.Submit(ctx, in.Run, in.Step, engine.Order{Detach: true}))
}

type finalizeArgs struct {
	target
	Merge   bool `json:"merge,omitempty" jsonschema:"also fast-forward the user's branch"`
	Partial bool `json:"partial,omitempty" jsonschema:"accept a workflow although some calls failed"`
}

func (c call) finalize(ctx context.Context, in finalizeArgs) (status, error) {
	return c.report(c.engine.Finalize(ctx, in.Run, engine.Finalizing{Merge: in.Merge, Partial: in.Partial, Detach: true}))
}

func (c call) pause(ctx context.Context, in target) (status, error) {
	return c.report(c.engine.Pause(ctx, in.Run))
}

func (c call) stop(ctx context.Context, in target) (status, error) {
	return c.report(c.engine.Stop(ctx, in.Run, ""))
}

func (c call) cancel(ctx context.Context, in target) (status, error) {
	return c.report(c.engine.Cancel(ctx, in.Run))
}
