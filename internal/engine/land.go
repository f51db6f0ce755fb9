package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"belay/internal/git"
	"belay/internal/plan"
	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/text"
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
	combined = &run.Combined{Step: step.ID, Onto: tip, Tree: merged.Tree, Conflicts: merged.Conflicts, Empty: merged.Tree == before}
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
	combined.Results, err = s.room.check(ctx, subject{commit, merged.Tree, tip}, checks)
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

// syncBranch moves the branch to where the journal says that it belongs.
func (l *ledger) syncBranch(ctx context.Context) error {
	var branch, keep, from, to string
	l.read(func(r *run.Run) { branch, keep, from, to = r.BranchRef(), r.Ref("tip"), r.BranchAt, r.Tip() })
	if from == to || from == "" && to == l.base() {
		return nil
	}
	repo, kept := l.e.Repo, git.RefUpdate{Name: keep, New: to, Force: true}
	if from != "" {
		where, err := repo.CheckedOut(ctx, branch)
		if err != nil {
			return err
		}
		if at, _ := l.e.branchAt(ctx, branch); where != "" && at != to { // an error comes again below
			return errors.Join(repo.UpdateRefs(ctx, kept), errCheckedOut(strings.TrimPrefix(branch, "refs/heads/"), where))
		}
	}
	err := repo.UpdateRefs(ctx, git.RefUpdate{Name: branch, New: to, Old: from}, kept)
	if moved, ok := errors.AsType[*git.RefMovedError](err); ok {
		if moved.Got != to { // otherwise a process died just after moving it
			return problem.New(problem.Integrity, "run %s does not verify: %w", l.id,
				&strayBranchError{strings.TrimPrefix(branch, "refs/heads/"), moved.Got, from}).Then("belay explain " + l.id)
		}
		err = repo.UpdateRefs(ctx, kept)
	}
	if err != nil {
		return err
	}
	return l.record(&run.Moved{To: to})
}

func errCheckedOut(branch, where string) *problem.Error {
	return problem.New(problem.Paused, "%s is checked out in %s, so belay will not move it; switch to another branch there", branch, where)
}

func (l *ledger) base() (base string) {
	l.read(func(r *run.Run) { base = r.Contract.Base })
	return base
}

// commitMessage says what the step was for, what was done, and why it was let in.
func (d *driver) commitMessage(step run.Step) string {
	a := step.Last()
	goal := strings.TrimSpace(text.Block(step.Goal))
	subject, _, _ := strings.Cut(goal, "\n")
	subject = text.Clip(strings.TrimSuffix(subject, "."), 72)
	paragraphs := []string{subject}
	if subject != strings.TrimSuffix(goal, ".") {
		paragraphs = append(paragraphs, text.Clip(goal, 2000))
	}
	if summary := step.Account(); summary != "" {
		paragraphs = append(paragraphs, text.Clip(text.Block(summary), 2000))
	}
	trailers := []string{"Review: " + text.Clip(text.Line(a.Reviewed.Verdict.Summary), 300)}
	for _, c := range step.Checks {
		trailers = append(trailers, "Checked: "+text.Clip(text.Line(c.Run), 300))
	}
	trailers = append(trailers, fmt.Sprintf("Belay-Run: %s\nBelay-Step: %s", d.id, step.ID))
	return d.redactor.String(strings.Join(append(paragraphs, strings.Join(trailers, "\n")), "\n\n")) + "\n"
}
