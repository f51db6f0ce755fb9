package pullrequest

import (
	"fmt"
	"slices"

	"belay/internal/forge"
	"belay/internal/git"
	"belay/internal/text"
)

// observation is what an open pull request looks like at one time.
type observation struct {
	head      string
	base      string
	conflict  git.Hash // the target's commit, if a local merge with it conflicts
	comments  []forge.Comment
	ci        forge.CI
	expectsCI bool // CI may still report
}

// decision is what to do about an observation. With no work and no ending, it is to wait.
type decision struct {
	onto     git.Hash
	jobs     []forge.Job
	comments []forge.Comment

	green   bool
	stuck   string // why belay can do no more
	waiting string
}

func (d decision) hasWork() bool { return d.onto != "" || len(d.jobs)+len(d.comments) > 0 }

// decide takes a conflict first, since CI may not run until it is gone. Comments and jobs that
// do not fit in a round wait for the next.
func decide(seen observation, p progress) (d decision) {
	if seen.conflict != "" && !p.triedRebase(seen.head, seen.conflict) {
		d.onto = seen.conflict
	} else {
		for _, c := range seen.comments {
			if c.NeedsAnswer() && !p.triedComment(c.ID) && len(d.comments) < maxComments {
				d.comments = append(d.comments, c)
			}
		}
		for _, job := range seen.ci.Failed {
			if !p.triedJob(seen.head, job.Name) && len(d.jobs) < maxJobs {
				d.jobs = append(d.jobs, job)
			}
		}
	}
	switch terms := p.grant.Terms; {
	case d.hasWork() && p.rounds >= terms.Rounds:
		return decision{stuck: fmt.Sprintf("there is more to do, but the %s that you approved ran out", text.Count(terms.Rounds, "round"))}
	case d.hasWork():
	case seen.conflict != "":
		d.stuck = "the conflict with " + seen.base + " could not be resolved"
	case seen.ci.State == forge.CIFailed:
		d.stuck = "no fix was found for " + text.List(jobNames(seen.ci.Failed), 5)
	case seen.ci.State == forge.CIPending:
		d.waiting = "waiting for " + text.List(slices.Sorted(slices.Values(jobNames(seen.ci.Pending))), 2)
	case seen.ci.State == forge.CINone && seen.expectsCI:
		d.waiting = "waiting for CI to report on " + text.Short(seen.head)
	case terms.UntilMerged:
		d.waiting = "nothing is left to do; waiting for comments or the merge"
	default:
		d.green = true
	}
	return d
}

func jobNames(jobs []forge.Job) (names []string) {
	for _, job := range jobs {
		names = append(names, job.Name)
	}
	return names
}
