package pullrequest

import (
	"context"
	"errors"
	"slices"

	"belay/internal/forge"
	"belay/internal/git"
	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/text"
)

// Task is the work of one round.
type Task struct {
	Parent     string // the run to follow on from
	ApprovedBy string
	Budget     run.Budget

	Onto           git.Hash // set for a rebase
	Text, Evidence string   // set for an amendment
}

// Worker makes and drives the runs of rounds. The engine is one.
type Worker interface {
	// Start makes a run for a task, and takes it to a receipt if it can.
	Start(ctx context.Context, task Task) error
	// Continue does the same for a run that Start left unfinished.
	Continue(ctx context.Context, id, approvedBy string) error
	// Abandon cancels a run, so that another can follow on from its parent.
	Abandon(ctx context.Context, id, approvedBy string) error
}

func (f *Follower) beginRound(ctx context.Context, seen observation, d decision) error {
	latest, grant := f.runs.latest(), f.progress.grant
	// A round builds on the local branch as it is, so it would publish what the user has added there.
	local, err := f.Publisher.Repo.Lookup(ctx, latest.BranchRef())
	if err != nil {
		return err
	}
	if local != "" && local != latest.Tip() {
		return problem.New(problem.Paused, "your %s has moved to %s, and pushing that needs a receipt and your approval", latest.Branch, local.Short()).
			Then("belay gate "+text.ShellWord(latest.Branch), f.followCommand())
	}
	redactor := f.Publisher.Inspector.Redactor(latest)
	began := &run.RoundBegan{Number: f.progress.rounds + 1, Head: seen.head, Onto: d.onto, Jobs: jobNames(d.jobs)}
	for _, c := range d.comments {
		began.Comments = append(began.Comments, c.ID)
	}
	task := Task{Parent: latest.ID, ApprovedBy: approvalOf(grant, began.Number), Budget: grant.Terms.Budget, Onto: d.onto}
	if d.onto == "" {
		task.Text, task.Evidence = instruction(d), evidence(d, redactor.String)
	}
	if err := f.record(began); err != nil {
		return err
	}
	return f.concludeRound(ctx, f.Worker.Start(ctx, task))
}

// resumeRound goes on with a round that a kill or an error left open.
func (f *Follower) resumeRound(ctx context.Context) error {
	open := f.progress.open
	r := f.runs.runOf(open)
	if r == nil {
		return f.record(&run.RoundEnded{Number: open.Number, Result: "it was interrupted before any work"})
	}
	if r.Finalized != nil || giveUpReason(r) != "" {
		return f.concludeRound(ctx, nil)
	}
	return f.concludeRound(ctx, f.Worker.Continue(ctx, r.ID, open.approval))
}

// concludeRound pushes the result of the open round and replies, once its run has ended. workErr is how driving it ended.
func (f *Follower) concludeRound(ctx context.Context, workErr error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err := f.reload(); err != nil {
		return errors.Join(workErr, err)
	}
	open := f.progress.open
	r := f.runs.runOf(open)
	if r == nil {
		if workErr == nil {
			workErr = problem.New(problem.Blocked, "round %d made no run", open.Number).Then(f.followCommand())
		}
		return errors.Join(workErr, f.record(&run.RoundEnded{Number: open.Number, Result: "its work could not start"}))
	}
	reason := giveUpReason(r)
	if !hasReceipt(r) && reason == "" {
		// It waits for a person, a login or a usage limit. The round stays open.
		s := r.Summary()
		if workErr != nil {
			s.Reason, _ = problem.Parts(workErr)
		}
		return problem.New(problem.Paused, "round %d is unfinished, in run %s: %s", open.Number, r.ID, s.Reason).Then("belay status "+r.ID, f.followCommand())
	}
	// The pull request may have ended during the work, and publishing would then open another.
	if pr, err := f.to.client.PullRequest(ctx, f.result.Number); err != nil || pr.State != forge.StateOpen {
		return err
	}
	ended := &run.RoundEnded{Number: open.Number, Run: r.ID}
	var reply string
	var err error
	if hasReceipt(r) {
		ended.Result, reply, err = "run "+r.ID+" made "+r.Tip().Short(), doneReply(r), f.push(ctx, r, open)
	} else {
		ended.Result, reply = "run "+r.ID+" made no change: "+reason, "No change was made: "+reason
		if r.Cancelled == nil && r.Finalized == nil {
			err = f.Worker.Abandon(ctx, r.ID, open.approval)
		}
	}
	if err != nil {
		return err
	}
	redactor := f.Publisher.Inspector.Redactor(r)
	if err := f.reply(ctx, open.Comments, func(number int) string { return redactor.String(reply + quoteWorker(r, number)) }); err != nil {
		return err
	}
	ended.Result = text.Clip(text.Line(redactor.String(ended.Result)), 500)
	return f.record(ended)
}

func (f *Follower) push(ctx context.Context, r *run.Run, open *round) error {
	if r != f.runs.latest() {
		return nil // the user has built on it since, and published that
	}
	if r.Contract.FollowUp.Tip != git.Hash(open.Head) && r.ID != f.progress.grantedRun {
		return problem.New(problem.Paused, "run %s took over commits of yours, and pushing them needs your approval", r.ID).Then("belay pr "+r.ID+" --stop", f.followCommand())
	}
	if err := f.requireRemoteAt(ctx, open.Head, string(r.Tip())); err != nil {
		return err
	}
	offer, err := f.Publisher.prepareFor(ctx, r, f.to, Request{})
	if err != nil {
		return err
	}
	if offer.existing.Number != f.result.Number {
		return problem.New(problem.Paused, "pull request %d ended while belay worked on it", f.result.Number).Then(f.followCommand())
	}
	if offer.leak != "" { // The approval of rounds was given before anyone had seen this.
		return problem.New(problem.Paused, "run %s was not pushed. %sOnly you can approve that", r.ID, offer.leak).
			Then("belay diff "+r.ID, "belay pr "+r.ID+" --stop && belay pr "+r.ID)
	}
	result, err := f.Publisher.Publish(ctx, offer, open.approval)
	for _, warning := range result.Warnings {
		f.Notify(warning)
	}
	return err
}

// reply answers each comment in ids that still exists and has no answer. It reads them first,
// since a reply may have been posted just before a kill or an outage.
func (f *Follower) reply(ctx context.Context, ids []string, body func(number int) string) error {
	if len(ids) == 0 {
		return nil
	}
	comments, err := f.to.client.Comments(ctx, f.result.Number)
	if err != nil {
		return err
	}
	for _, c := range comments {
		number := 1 + slices.Index(ids, c.ID)
		if number == 0 || c.Answered {
			continue
		}
		switch err := f.to.client.Reply(ctx, f.result.Number, c, body(number)); {
		case errors.Is(err, forge.ErrNotFound) || errors.Is(err, forge.ErrRejected):
			cause, _ := problem.Parts(err)
			f.Notify("could not reply to " + c.URL + ": " + cause)
		case err != nil:
			return err
		}
	}
	return nil
}
