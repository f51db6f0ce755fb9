package engine

import (
	"context"

	"belay/internal/plan"
	"belay/internal/problem"
	"belay/internal/run"
)

// land gives an attempt its gate. If the branch has moved, it is merged and checked again first.
func (s *stepRun) land(ctx context.Context, step run.Step) (err error) {
	s.landing.Lock()
	defer s.landing.Unlock()
	if err := s.syncBranch(ctx); err != nil {
		return err
	}
	a, tip := step.Last(), s.tip()
	claim := run.Claim{Run: s.id, Step: step.ID, Parent: tip, Tree: a.Tree, Reviewed: a.Tree}
	if tip == a.Base {
		if len(s.c.Plan.Steps) == 1 {
			s.worker.close()
			s.retireBackends()
		}
		claim.Commit, err = s.Repo.Commit(ctx, a.Tree, s.commitMessage(step), tip)
	} else {
		var combined *run.Combined
		if combined, claim.Commit, err = s.combine(ctx, step, tip); err != nil {
			return err
		}
		if err := s.record(combined); err != nil || combined.Shortfall() != "" {
			return err
		}
		claim.Tree = combined.Tree
	}
	if err != nil {
		return err
	}
	if err := s.seal(claim); err != nil {
		return err
	}
	return s.syncBranch(context.WithoutCancel(ctx))
}

// combine merges an attempt onto the tip, and checks exactly the commit that would land.
func (s *stepRun) combine(ctx context.Context, step run.Step, tip string) (combined *run.Combined, commit string, err error) {
	a := step.Last()
	merged, err := s.Repo.Merge(ctx, a.Base, tip, a.Commit)
	if err != nil {
		return nil, "", err
	}
	before, err := s.Repo.Resolve(ctx, tip+"^{tree}")
	if err != nil {
		return nil, "", err
	}
	combined = &run.Combined{Step: step.ID, Attempt: a.Number, Onto: tip, Tree: merged.Tree, Conflicts: merged.Conflicts, Empty: merged.Tree == before}
	if combined.Shortfall() != "" {
		return combined, "", nil
	}
	if combined.Conflicts, err = s.strays(ctx, step.Step, tip, merged.Tree); err != nil || len(combined.Conflicts) > 0 {
		return combined, "", err
	}
	if commit, err = s.Repo.Commit(ctx, merged.Tree, s.commitMessage(step), tip); err != nil {
		return nil, "", err
	}
	var checks []plan.Check
	s.read(func(r *run.Run) { checks = r.ChecksFor(&step, tip) })
	combined.Results, err = s.checkIn(ctx, s.room, s.subject(step, commit, merged.Tree, tip), checks)
	return combined, commit, err
}

// strays lists what a merge changed that the step may not: a merge follows renames.
func (d *driver) strays(ctx context.Context, step plan.Step, onto, merged string) (paths []string, err error) {
	changes, err := d.Repo.Changes(ctx, onto, merged)
	scope := plan.NewScope(step, d.everyCheck(), d.c.Protected)
	for _, c := range changes {
		if scope.Refuses(c.Path, !c.Added()) != "" {
			paths = append(paths, c.Path)
		}
	}
	return paths, err
}

// seal signs a gate over the journal's head, and makes it durable before the branch moves.
func (d *driver) seal(claim run.Claim) error {
	signer, err := d.signer()
	if err != nil {
		return err
	}
	d.read(func(r *run.Run) { claim.Contract, claim.Seq, claim.Hash = r.Digest, r.Head().Seq, r.Head().Hash })
	signature, err := signer.Sign(claim.Message())
	if err != nil {
		return err
	}
	return d.decide(true, func(r *run.Run) ([]run.Body, error) {
		step := r.Step(claim.Step)
		if r.Next(step) != run.Land || step.Last().Tree != claim.Reviewed || !r.Approved() {
			return nil, problem.New(problem.Paused, "step %q changed while it was landing", claim.Step)
		}
		return []run.Body{&run.Gated{Gate: run.Gate{Claim: claim, Signature: signature}}}, unfinished(r)
	})
}
