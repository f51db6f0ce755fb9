package attempt

import (
	"context"

	"belay/internal/cleanroom"
	"belay/internal/plan"
	"belay/internal/run"
)

// Check runs checks on a commit, and compares their tests with the base's. It gives Checked.
type Check struct {
	On      cleanroom.Subject `json:"on"`
	Checks  []plan.Check      `json:"checks"`
	Earlier run.Results       `json:"earlier,omitempty"` // results that may be reused
	// Prove, if all pass, runs these on the base plus the change's test files.
	Prove []plan.Check `json:"prove,omitempty"`
	// MustFix counts tests that fail on the base too against the change.
	MustFix bool `json:"must_fix,omitempty"`
	// Last says that the final gate will want these very results, if the change lands.
	Last bool `json:"last,omitempty"`
	// Apart runs them in a clean room of their own, so that the step may have other requests at the same time.
	Apart bool `json:"apart,omitempty"`
}

// check runs the checks. A failure in its result that has an Obstacle is not the change's doing.
func (s *session) check(ctx context.Context, req Check) (Result, error) {
	// The room may still be warming. If this request is given up, so is that.
	defer context.AfterFunc(ctx, s.cancel)()
	return judge(ctx, s.room, s.terms, req)
}

func (l *Local) checkApart(ctx context.Context, req Request) (Result, error) {
	shared, err := l.environmentFor(ctx, req.Terms.Room)
	if err != nil {
		return Result{}, err
	}
	room := shared.env.NewRoom(req.Step)
	defer room.Release()
	return judge(ctx, room, req.Terms, *req.Check)
}

func judge(ctx context.Context, room *cleanroom.Room, terms Terms, req Check) (Result, error) {
	c := cleanroom.Case{On: req.On, Checks: req.Checks, Earlier: req.Earlier, Prove: req.Prove, Last: req.Last}
	switch {
	case terms.Tests.KnownFailures:
		c.OldFailures = cleanroom.AcceptOld
	case req.MustFix:
		c.OldFailures = cleanroom.RefuseOld
	}
	checked, err := room.Judge(ctx, c)
	return Result{Checked: checked}, err
}
