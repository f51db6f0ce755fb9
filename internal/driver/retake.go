package driver

import (
	"context"

	"belay/internal/attempt"
	"belay/internal/run"
)

// retake snapshots the work of a step's earlier attempts again, under the scope of a revised plan.
func (d *Driver) retake(ctx context.Context, step run.Step) error {
	req := &attempt.Retake{Step: step.Step, Ref: d.change(step).Ref, SetAside: run.AsidePaths(step.SetAside())}
	for _, a := range step.Attempts {
		req.Attempts = append(req.Attempts, a.Snapshot)
	}
	result, err := d.execute(ctx, step.ID, attempt.Request{Retake: req})
	if err != nil {
		return err
	}
	return d.ledger.Record(&run.Worked{Step: step.ID, Attempt: step.NextAttempt(), Snapshot: *result.Snapshot, Reused: true})
}
