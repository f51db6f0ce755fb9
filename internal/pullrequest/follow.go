package pullrequest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"belay/internal/ctxutil"
	"belay/internal/forge"
	"belay/internal/git"
	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/text"
)

const (
	// firstCITimeout is how long a pull request that has had no CI at all waits for some.
	firstCITimeout = 3 * time.Minute
	// outageTimeout is how long a forge or a remote may keep failing.
	outageTimeout = 30 * time.Minute
)

// Outcome says why following ended without an error.
type Outcome string

// The outcomes.
const (
	Green  Outcome = "green"
	NoCI   Outcome = "no-ci" // nothing is left to do, but no job has reported
	Merged Outcome = "merged"
	Closed Outcome = "closed"
)

// Following is the public form of how far following got.
type Following struct {
	Run     string   `json:"run"` // the newest with a receipt
	Branch  string   `json:"branch"`
	Commit  git.Hash `json:"commit"`
	Number  int      `json:"number"`
	URL     string   `json:"url,omitempty"`
	Rounds  int      `json:"rounds"`
	Outcome Outcome  `json:"outcome,omitempty"`
	Log     string   `json:"log,omitempty"` // set if a detached process goes on
}

// Follower answers what happens on one pull request, within the grant in force. All that it
// must remember is in the journal or on the forge, so a new one goes on where another was killed.
type Follower struct {
	Publisher *Publisher
	Worker    Worker
	Interval  time.Duration
	Notify    func(message string) // tells the user what is not journaled

	to       destination
	runs     branchRuns
	progress progress
	result   Following

	started     time.Time
	sawCI       bool
	greenBefore string // the commit that was green at the last look
	waiting     string
	reported    map[string]bool // the ids of comments that the user has been told of
}

// Follow returns when the pull request is green, merged or closed, or when belay can do no more.
// The caller holds the branch's lock. by says how the user agreed to this process.
func (f *Follower) Follow(ctx context.Context, r *run.Run, by string) (Following, error) {
	ctx, done := f.Publisher.untilStopped(ctx, r.Branch)
	defer done()
	f.result, f.started, f.reported = Following{Run: r.ID, Branch: r.Branch}, time.Now(), map[string]bool{}
	err := f.start(ctx, by)
	if err == nil {
		err = f.loop(ctx)
	}
	switch {
	case err == nil || ctx.Err() == nil:
	case errors.Is(context.Cause(ctx), errStopped):
		err = problem.New(problem.Paused, "%w", errStopped).Then(f.followCommand())
	default:
		err = problem.New(problem.Interrupted, "following was interrupted").Then(f.followCommand())
	}
	return f.result, err
}

func (f *Follower) start(ctx context.Context, by string) (err error) {
	if err := f.reload(); err != nil {
		return err
	}
	latest, grant := f.runs.latest(), f.progress.grant
	if f.to, err = f.Publisher.findDestination(ctx, latest.Branch, targetName(latest), grant.Remote); err != nil {
		return err
	}
	if f.to.client == nil {
		return problem.New(problem.Paused, "%w at %s", forge.ErrUnavailable, f.to.push.PushURL).Then(f.followCommand())
	}
	return f.record(&run.FollowStarted{PID: os.Getpid(), By: by})
}

// followCommand is what the user types to go on following after an error.
func (f *Follower) followCommand() string { return "belay pr " + f.result.Run + " --follow" }

// reload reads the journal, and refuses a result that the grant does not cover.
func (f *Follower) reload() (err error) {
	if f.runs, err = f.Publisher.runsOn(f.result.Branch); err != nil {
		return err
	}
	latest := f.runs.latest()
	if latest == nil {
		return problem.New(problem.Integrity, "the runs of %s are gone, or no longer verify", f.result.Branch).Then("belay runs")
	}
	f.progress = f.runs.progress()
	f.result.Run, f.result.Commit, f.result.Rounds = latest.ID, latest.Tip(), f.progress.rounds
	if !f.progress.covers(f.runs) {
		return problem.New(problem.Paused, "run %s has changed %s, and pushing that needs your approval", latest.ID, latest.Branch).Then(f.followCommand())
	}
	f.result.Number = f.progress.grant.Number
	return nil
}

func (f *Follower) record(bodies ...run.Body) error {
	return f.Publisher.record(f.runs.latest(), bodies...)
}

func (f *Follower) loop(ctx context.Context) error {
	var failingSince time.Time
	for {
		worked, err := f.poll(ctx)
		switch {
		case err == nil:
			failingSince = time.Time{}
		case ctx.Err() != nil || !isOutage(err):
			return err
		case failingSince.IsZero():
			failingSince = time.Now()
			cause, _ := problem.Parts(err)
			f.reportWait("will try again: " + cause)
		case time.Since(failingSince) > outageTimeout:
			return err
		}
		if f.result.Outcome != "" {
			return nil
		}
		if worked && err == nil {
			continue
		}
		if err := ctxutil.Sleep(ctx, f.Interval); err != nil {
			return err
		}
	}
}

func isOutage(err error) bool {
	return errors.Is(err, forge.ErrUnavailable) || errors.Is(err, git.ErrRemoteFailed)
}

// poll looks at the pull request once, and does at most one round. It is safe to repeat after any error.
func (f *Follower) poll(ctx context.Context) (worked bool, err error) {
	if err := f.reload(); err != nil {
		return false, err
	}
	pr, err := f.to.client.PullRequest(ctx, f.result.Number)
	if err != nil {
		return false, err
	}
	f.result.URL = pr.URL
	switch {
	case pr.State == forge.StateMerged:
		return false, f.end(Merged, "the pull request was merged")
	case pr.State == forge.StateClosed:
		return false, f.end(Closed, "the pull request was closed")
	case f.progress.open != nil:
		return true, f.resumeRound(ctx)
	case git.Hash(pr.HeadCommit) != f.result.Commit:
		// A forge takes a moment to notice a push, so the remote itself decides.
		if err = f.requireRemoteAt(ctx, string(f.result.Commit)); err == nil {
			f.reportWait("waiting for the forge to notice " + f.result.Commit.Short())
		}
		return false, err
	}
	seen, err := f.observe(ctx, pr)
	if err != nil {
		return false, err
	}
	d, greenBefore := decide(seen, f.progress), f.greenBefore
	f.greenBefore = ""
	switch {
	case d.hasWork():
		f.waiting = ""
		return true, f.beginRound(ctx, seen, d)
	case d.stuck != "":
		return false, errors.Join(f.record(&run.FollowEnded{Reason: d.stuck}), problem.New(problem.Blocked, "%s needs you: %s", pr.URL, d.stuck).
			Then("belay amend "+f.result.Run+` "WHAT TO DO"`, f.followCommand()))
	case !d.green:
		f.reportWait(d.waiting)
	case greenBefore != seen.head:
		f.greenBefore = seen.head // a quick job can pass before a slow one has registered, so look once more
	case seen.ci.State == forge.CINone:
		err = f.end(NoCI, "nothing is left to do, and no CI has reported")
	default:
		err = f.end(Green, "the pull request is green")
	}
	return false, err
}

func (f *Follower) end(outcome Outcome, reason string) error {
	f.result.Outcome = outcome
	return f.record(&run.FollowEnded{Reason: reason})
}

// reportWait tells the user why nothing is happening, if the reason has changed.
func (f *Follower) reportWait(reason string) {
	if reason != f.waiting {
		f.waiting = reason
		f.Notify(reason)
	}
}

// requireRemoteAt refuses to go on after someone else's push.
func (f *Follower) requireRemoteAt(ctx context.Context, commits ...string) error {
	tip, err := f.Publisher.remoteTip(ctx, f.to)
	if err != nil {
		return err
	}
	if slices.Contains(commits, string(tip)) {
		return nil
	}
	if tip == "" {
		return problem.New(problem.Blocked, "someone has deleted %s on %s", f.result.Branch, f.to.push.Name).Then("belay pr " + f.result.Run)
	}
	return movedError(f.to, commits[0])
}

func (f *Follower) observe(ctx context.Context, pr forge.PullRequest) (seen observation, err error) {
	seen = observation{head: pr.HeadCommit, base: pr.Base}
	if seen.ci, err = f.to.client.CI(ctx, pr); err != nil {
		return seen, err
	}
	f.sawCI = f.sawCI || seen.ci.State != forge.CINone || f.progress.sawJobs()
	seen.expectsCI = f.sawCI || time.Since(f.started) < firstCITimeout
	if seen.comments, err = f.to.client.Comments(ctx, pr.Number); err != nil {
		return seen, err
	}
	for _, c := range seen.comments {
		if c.Author.Access == forge.AccessUnknown && c.Answers == "" && !f.reported[c.ID] {
			f.reported[c.ID] = true
			f.Notify(fmt.Sprintf("left for you: a comment by %s, since the forge does not tell this token whether they have write access: %s", text.Line(c.Author.Login), c.URL))
		}
	}
	// A forge's answer can be out of date either way, so a local merge confirms a conflict, and also a green result.
	if pr.Mergeability != forge.Mergeable || f.greenBefore != "" {
		seen.conflict, err = f.findConflict(ctx, pr)
	}
	return seen, err
}

// findConflict merges the pull request locally, and gives the target's commit if that conflicts.
func (f *Follower) findConflict(ctx context.Context, pr forge.PullRequest) (git.Hash, error) {
	repo := f.Publisher.Repo
	target, err := repo.FetchBranch(ctx, f.to.target, pr.Base)
	if err != nil {
		return "", err
	}
	base, err := repo.MergeBase(ctx, target, git.Hash(pr.HeadCommit))
	if err != nil || base == target {
		return "", err
	}
	merged, err := repo.Merge(ctx, base, target, git.Hash(pr.HeadCommit))
	if err != nil || len(merged.Conflicts) == 0 {
		return "", err
	}
	return target, nil
}
