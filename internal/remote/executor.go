package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"time"

	"belay/internal/agent"
	"belay/internal/attempt"
	"belay/internal/config"
	"belay/internal/fsutil"
	"belay/internal/git"
	"belay/internal/install"
	"belay/internal/problem"
	"belay/internal/run"
)

// cleanupTimeout bounds the deletion of refs. Runners delete any that are left.
const cleanupTimeout = 10 * time.Second

// Config is what an Executor works with.
type Config struct {
	Local    attempt.Executor
	Repo     *git.Repo
	Run      string          // the run's id
	Logs     string          // its directory of logs
	Terms    run.RunnerTerms // as approved
	Settings config.Runners  // for how to log in to the server
	// Observe hears what a runner does. It must not block.
	Observe func(step string, a agent.Activity)
}

// Executor sends checks to runners, and passes all else to the local executor.
type Executor struct {
	config   Config
	exchange git.Exchange
	project  string
	notices  sync.Map // the reasons to stay local that have been given

	baseMu sync.Mutex
	base   git.Hash // whose history and tags the remote has
	shared Job      // what all jobs on that base have in common

	mu    sync.Mutex
	spent []string // refs on the remote that no job needs any more
}

var _ attempt.Executor = (*Executor)(nil)

// NewExecutor reaches nothing until the first check. The caller holds the run's lock.
func NewExecutor(c Config) *Executor {
	s := &c.Settings
	s.Server, s.Namespace, s.Queue, s.Remote, s.Keys = c.Terms.Server, c.Terms.Namespace, c.Terms.Queue, c.Terms.Remote, c.Terms.Keys
	_ = os.RemoveAll(run.LiveLogs(c.Logs)) // What a killed driver left there would only be shown twice.
	return &Executor{config: c, exchange: c.Repo.Exchange(c.Terms.Remote), project: projectOf(c.Repo)}
}

func projectOf(repo *git.Repo) string {
	host, _ := os.Hostname() // Without one, the path alone tells projects apart.
	return run.Digest([]string{host, repo.CommonDir})[:16]
}

// Execute implements attempt.Executor. Whatever keeps a runner from giving a result pauses the run.
func (e *Executor) Execute(ctx context.Context, req attempt.Request, report attempt.Reporter) (attempt.Result, error) {
	check := req.Check
	if check == nil || len(check.Checks) == 0 {
		return e.config.Local.Execute(ctx, req, report)
	}
	why, err := WhyLocal(ctx, e.config.Repo, req.Terms.Room, slices.Concat(check.Checks, check.Prove), string(check.On.Commit))
	if err != nil {
		return attempt.Result{}, err
	}
	if why != "" {
		if _, said := e.notices.LoadOrStore(why, true); !said {
			e.config.Observe(req.Step, agent.Activity{Kind: agent.Notice, Text: "checks stay on this machine, as " + why})
		}
		return e.config.Local.Execute(ctx, req, report)
	}
	result, err := requeue(ctx, func() (attempt.Result, error) { return e.check(ctx, req) }, e.onlySomeRunnersWork)
	switch {
	case ctx.Err() != nil:
		return attempt.Result{}, context.Cause(ctx)
	case err != nil:
		resume := "belay resume " + e.config.Run
		cause, _ := problem.Parts(err)
		return attempt.Result{}, problem.New(problem.Paused, "the checks of %q could not run on a runner, and no repair was spent: %s", req.Step, cause).
			Then("belay doctor", resume, resume+" --runners=false")
	}
	// The runner may lack what this machine has, and that must cost no repair.
	if failure := result.Checked.Results.Failure(); failure != nil && failure.Runner != nil && lacksProgram(*failure) {
		e.config.Observe(req.Step, agent.Activity{Kind: agent.Notice, Text: "a program was not found on " + failure.Runner.String() + ", so the checks run here"})
		return e.config.Local.Execute(ctx, req, report)
	}
	return result, nil
}

// requeueLimit ends the tries of a job that even the runners which seem to work keep giving up.
const requeueLimit = time.Hour

// requeue sends a refused job again while another runner might do it. An idle runner
// that can do no job uses up every try, while those that could do it are busy.
func requeue(ctx context.Context, send func() (attempt.Result, error), anotherMight func(context.Context) bool) (attempt.Result, error) {
	result, err := send()
	giveUp := time.Now().Add(requeueLimit)
	for ctx.Err() == nil && time.Now().Before(giveUp) && errors.As(err, new(refusedError)) && anotherMight(ctx) {
		result, err = send()
	}
	return result, err
}

// refusedError is a job that runners took, and gave up without running it.
type refusedError struct{ error }

func (e refusedError) Unwrap() error { return e.error }

// onlySomeRunnersWork reports that the queue has both a runner that can do this run's jobs, and one that cannot.
func (e *Executor) onlySomeRunnersWork(ctx context.Context) bool {
	greeting, err := NewGreeting(ctx, e.config.Repo, e.config.Settings)
	if err != nil {
		return false
	}
	defer greeting.Close()
	answers, _ := greeting.Send(ctx) // With no answers, the job's own error stands.
	works := func(a Answer) bool { return a.Trusted && a.Problem == nil }
	return slices.ContainsFunc(answers, works) && slices.ContainsFunc(answers, func(a Answer) bool { return !works(a) })
}

// notFound is how shells, make and env report a program that is not on PATH.
var notFound = regexp.MustCompile(`(?m)(: command not found|^\S*sh: .*: not found|\] Error 127|^(make|\S*env): .*: No such file or directory|executable file not found in \$PATH)`)

func lacksProgram(failure run.CheckResult) bool {
	return failure.Exit == 127 || notFound.MatchString(failure.Tail)
}

// Finish implements attempt.Executor.
func (e *Executor) Finish(step string, how attempt.Standing) error {
	return e.config.Local.Finish(step, how)
}

// Close deletes the refs of the jobs that have ended. No request may be under way.
func (e *Executor) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), cleanupTimeout)
	defer cancel()
	if err := e.exchange.Delete(ctx, e.spent...); err != nil {
		slog.Debug("refs were left on the runners' remote", "error", err)
	}
}

// check takes up the job that an earlier driver left for the same request, or else starts one.
func (e *Executor) check(ctx context.Context, req attempt.Request) (attempt.Result, error) {
	req = portable(req, e.config.Terms.Keys)
	note := filepath.Join(e.config.Logs, "jobs", run.Digest(req)[:32]+run.Digest(e.config.Terms)[:8])
	if t, found := pending(note); found {
		result, err := e.await(ctx, req.Step, t, note)
		if err == nil || ctx.Err() != nil || fsutil.Exists(note) {
			return result, err
		}
		// That job came to nothing, perhaps for a reason that has since gone.
	}
	job, err := e.shareBase(ctx, req.Terms.Room.Base)
	if err != nil {
		return attempt.Result{}, err
	}
	job.ID, job.Request = newID(), req
	t, err := job.write(ctx, e.config.Repo)
	if err != nil {
		return attempt.Result{}, err
	}
	if err := e.push(ctx, string(t.Commit)+":"+t.jobRef()); err != nil {
		return attempt.Result{}, err
	}
	data, _ := json.Marshal(t) // Its fields always encode.
	if err := errors.Join(os.MkdirAll(filepath.Dir(note), 0o700), os.WriteFile(note, data, 0o600)); err != nil {
		return attempt.Result{}, err
	}
	return e.await(ctx, req.Step, t, note)
}

// portable leaves out of a request what concerns only this machine, and results that no listed runner gave. It puts the rest in a fixed order.
func portable(req attempt.Request, keys []string) attempt.Request {
	check := *req.Check
	check.Earlier = slices.DeleteFunc(slices.Clone(check.Earlier), func(r run.CheckResult) bool {
		return r.Runner == nil || !slices.Contains(keys, r.Runner.Key)
	})
	slices.SortFunc(check.Earlier, func(a, b run.CheckResult) int {
		return slices.Compare([]string{a.Command, a.Setup}, []string{b.Command, b.Setup})
	})
	req.Check, req.Terms.Room.Sandbox = &check, config.Sandbox{}
	return req
}

// pending reads the ticket in a note. A note that a crash cut short counts as none.
func pending(note string) (t Ticket, found bool) {
	data, err := os.ReadFile(note)
	return t, err == nil && json.Unmarshal(data, &t) == nil && t.valid()
}

// shareBase pushes a base's history and the tags once, so that each job's own push is small.
func (e *Executor) shareBase(ctx context.Context, base git.Hash) (Job, error) {
	e.baseMu.Lock()
	defer e.baseMu.Unlock()
	if e.base == base {
		return e.shared, nil
	}
	tags, err := e.config.Repo.Refs(ctx, "refs/tags")
	if err != nil {
		return Job{}, err
	}
	branches, err := e.config.Repo.BranchesIn(ctx, base)
	if err != nil {
		return Job{}, err
	}
	own := projectRefs + e.project
	if err := e.push(ctx, "+"+string(base)+":"+own+"/base", "+refs/tags/*:"+own+"/tags/*"); err != nil {
		return Job{}, err
	}
	e.base, e.shared = base, Job{Version: install.Version, Project: e.project, Keys: e.config.Terms.Keys, Branches: branches, Tags: run.Digest(tags)}
	return e.shared, nil
}

func (e *Executor) push(ctx context.Context, refspecs ...string) error {
	return transfer(ctx, func(ctx context.Context) error { return e.exchange.Push(ctx, refspecs...) })
}

// transfer tries a push or fetch twice, since another may have held a lock, or a connection may have dropped.
func transfer(ctx context.Context, try func(context.Context) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, transferTimeout, fmt.Errorf("the git remote took more than %s", transferTimeout))
	defer cancel()
	if err := try(ctx); err == nil || ctx.Err() != nil {
		return err
	}
	return try(ctx)
}

// await gives a job's result. The note stays for as long as a later driver could still get that result.
func (e *Executor) await(ctx context.Context, step string, t Ticket, note string) (attempt.Result, error) {
	live := &liveLog{dir: run.LiveLogs(e.config.Logs), step: step, observe: e.config.Observe}
	defer live.remove()
	reply, err := Call{Settings: e.config.Settings, Job: &t}.send(ctx, live.add)
	if reply.Pending && ctx.Err() == nil {
		return attempt.Result{}, err
	}
	defer os.Remove(note)
	e.spend(t.jobRef())
	if reply.Refused && err != nil {
		err = refusedError{err}
	}
	if err != nil {
		return attempt.Result{}, err
	}
	signed, err := e.fetchResult(ctx, t, reply.Result)
	if err != nil {
		return attempt.Result{}, err
	}
	return signed.accept(t, e.config.Terms.Keys, e.config.Logs)
}

func (e *Executor) spend(ref string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.spent = append(e.spent, ref)
}

func (e *Executor) fetchResult(ctx context.Context, t Ticket, blob string) (signed Signed, err error) {
	if !git.IsID(blob) {
		return signed, errors.New("a runner named no result")
	}
	ref := t.resultRef(blob)
	if err := transfer(ctx, func(ctx context.Context) error { return e.exchange.FetchBlob(ctx, ref) }); err != nil {
		return signed, err
	}
	e.spend(ref)
	objects, err := e.config.Repo.ReadObjects(ctx, blob)
	if err != nil {
		return signed, err
	}
	if err := json.Unmarshal(objects[0], &signed); err != nil {
		return signed, fmt.Errorf("a runner's result cannot be read: %w", err)
	}
	return signed, nil
}
