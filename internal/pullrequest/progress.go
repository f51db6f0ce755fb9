package pullrequest

import (
	"fmt"
	"slices"
	"time"

	"belay/internal/git"
	"belay/internal/run"
)

// progress is the fold of the events about following, over all the runs of a branch.
type progress struct {
	grant      *run.FollowGranted   // nil unless one is in force
	grantedRun string               // the id of the newest run that the grant allows to be pushed
	handOff    *run.FollowHandedOff // set until a process takes it up
	rounds     int                  // those that ended under the grant

	open *round // begun, and not ended
	done []*run.RoundBegan
}

// round is a round that has begun.
type round struct {
	*run.RoundBegan
	began    time.Time
	approval string // how its run was approved, which tells that run from the user's own
}

func approvalOf(grant *run.FollowGranted, number int) string {
	return fmt.Sprintf("%s, for round %d of pr --follow", grant.By, number)
}

func (runs branchRuns) progress() (p progress) {
	for _, r := range runs {
		for _, e := range r.Events {
			p.apply(r, e)
		}
	}
	return p
}

func (p *progress) apply(r *run.Run, e run.Event) {
	switch b := e.Body.(type) {
	case *run.FollowGranted:
		p.grant, p.grantedRun, p.rounds, p.handOff = b, r.ID, 0, nil
	case *run.FollowHandedOff:
		p.handOff = b
	case *run.FollowStarted:
		p.handOff = nil
	case *run.FollowEnded:
		p.grant, p.handOff = nil, nil
	case *run.RoundBegan:
		if p.grant != nil {
			p.open = &round{RoundBegan: b, began: e.Time, approval: approvalOf(p.grant, b.Number)}
		}
	case *run.RoundEnded:
		if p.open != nil && b.Run != "" {
			p.done = append(p.done, p.open.RoundBegan)
			p.rounds++
		}
		if b.Run == r.ID { // it is journaled in the round's own run if that has a receipt
			p.grantedRun = r.ID
		}
		p.open = nil
	}
}

// runOf finds the run that does a round's work, or gives nil.
func (runs branchRuns) runOf(open *round) *run.Run {
	if open == nil {
		return nil
	}
	for _, r := range runs {
		if !r.Created.Before(open.began) && slices.ContainsFunc(r.Events, func(e run.Event) bool {
			approved, ok := e.Body.(*run.Approved)
			return ok && approved.By == open.approval
		}) {
			return r
		}
	}
	return nil
}

// covers tells whether the grant allows the branch's newest result to be pushed.
func (p progress) covers(runs branchRuns) bool {
	latest := runs.latest()
	return p.grant != nil && latest != nil && (latest.ID == p.grantedRun || latest == runs.runOf(p.open))
}

func (p progress) triedComment(id string) bool {
	return slices.ContainsFunc(p.done, func(r *run.RoundBegan) bool { return slices.Contains(r.Comments, id) })
}

// recent are the rounds that ended under the grant. A new grant may try a job or a conflict again.
func (p progress) recent() []*run.RoundBegan { return p.done[len(p.done)-p.rounds:] }

func (p progress) triedJob(head, name string) bool {
	return slices.ContainsFunc(p.recent(), func(r *run.RoundBegan) bool { return r.Head == head && slices.Contains(r.Jobs, name) })
}

func (p progress) triedRebase(head string, onto git.Hash) bool {
	return slices.ContainsFunc(p.recent(), func(r *run.RoundBegan) bool { return r.Head == head && r.Onto == onto })
}

// sawJobs tells whether some round was for a failed job, which shows that the repository has CI.
func (p progress) sawJobs() bool {
	return slices.ContainsFunc(p.done, func(r *run.RoundBegan) bool { return len(r.Jobs) > 0 })
}
