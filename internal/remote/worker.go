package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"belay/internal/attempt"
	"belay/internal/cleanroom"
	"belay/internal/config"
	"belay/internal/fsutil"
	"belay/internal/git"
	"belay/internal/install"
	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/sandbox"
	"belay/internal/sign"
)

// FeedEvery is how often a Worker says what it is doing.
const FeedEvery = 500 * time.Millisecond

// WorkerConfig is what a runner's owner decides.
type WorkerConfig struct {
	Name     string
	Settings config.Settings // for the sandbox and the git remote
	Dirs     config.Paths
	Logins   bool // downloads may use this machine's logins to registries
}

// Worker carries out jobs on a runner. It is safe for concurrent use.
type Worker struct {
	config   WorkerConfig
	dir      string
	platform string
	signer   *sign.Signer
	own      *git.Repo // an empty repository, from which to list the remote's refs

	mu       sync.Mutex
	projects map[string]*project
}

// Key loads the runner's key, which is made at first use. It is not the key that signs the user's receipts.
func Key(dirs config.Paths) (*sign.Signer, error) {
	return sign.Load(filepath.Join(dirs.Config, "runner"), "")
}

// NewWorker proves that the sandbox works.
func NewWorker(ctx context.Context, c WorkerConfig) (w *Worker, err error) {
	if c.Settings.Sandbox.Off {
		return nil, problem.New(problem.Usage, "a runner runs other people's commands, so it needs the sandbox").Then("belay config unset sandbox.off")
	}
	w = &Worker{config: c, dir: c.Dirs.Cache + "-runner", platform: runtime.GOOS + "/" + runtime.GOARCH, projects: map[string]*project{}}
	if w.signer, err = Key(c.Dirs); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(w.logsDir(), 0o700); err != nil {
		return nil, err
	}
	if _, _, err := cleanroom.NewHost(nil, nil, c.Settings.Codex, w.hidden()).Confiner(ctx, c.Settings.Sandbox); err != nil {
		return nil, err
	}
	own := filepath.Join(w.dir, "own")
	return w, locked(ctx, own+".lock", func() (err error) {
		w.own, err = git.InitEmpty(ctx, own, "")
		return err
	})
}

// Identity is how results name this runner.
func (w *Worker) Identity() run.Runner {
	return run.Runner{Name: w.config.Name, Platform: w.platform, Key: sign.Fingerprint(w.signer.PublicKey())}
}

func (w *Worker) logsDir() string { return filepath.Join(w.dir, "logs") }

func (w *Worker) poolsDir() string { return filepath.Join(w.dir, "worktrees") }

func (w *Worker) hidden() []string {
	s := w.config.Settings
	paths := append([]string{w.config.Dirs.Config, w.logsDir()}, s.Runners.Secrets()...)
	if s.SigningKey != "" {
		paths = append(paths, s.SigningKey)
	}
	return paths
}

func (w *Worker) statement(answers string) Statement {
	return Statement{Answers: answers, Name: w.config.Name, Platform: w.platform, Version: install.Version}
}

// Do carries out a job, pushes its signed result, and names that blob. It calls report every FeedEvery.
// After an error the job may do better on another runner.
func (w *Worker) Do(ctx context.Context, t Ticket, report func(Feed)) (blob git.Hash, err error) {
	if !t.valid() {
		return "", errors.New("the job's name is malformed")
	}
	logs, err := os.MkdirTemp(w.logsDir(), newID()+"-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(logs)
	follower := newFollower(w.config.Name, logs)
	defer every(FeedEvery, func() { report(follower.latest()) })()

	p := w.project(t.Project)
	job, machine, err := p.receive(ctx, t)
	if err != nil {
		return "", fmt.Errorf("%s: %w", w.Identity(), err)
	}
	if !slices.Contains(job.Keys, w.Identity().Key) {
		return "", untrusted(w.Identity())
	}
	statement := w.statement(string(t.Commit))
	statement.Result, err = w.execute(ctx, machine, job.Request, logs, follower.started)
	if ctx.Err() != nil {
		return "", context.Cause(ctx) // A check that was cut short is no verdict.
	}
	if err != nil {
		cause, _ := problem.Parts(err)
		statement.Result, statement.Problem = attempt.Result{}, machine.Secrets.Redactor("", nil).String(cause)
	}
	if blob, err = w.publish(ctx, machine.Repo, t, statement, logs); err != nil {
		return "", fmt.Errorf("%s: %w", w.Identity(), err)
	}
	return blob, nil
}

// every calls f at once and then at intervals, until stop is called.
func every(interval time.Duration, f func()) (stop func()) {
	done := make(chan struct{})
	var wg sync.WaitGroup
	wg.Go(func() {
		for {
			f()
			select {
			case <-done:
				return
			case <-time.After(interval):
			}
		}
	})
	return func() {
		close(done)
		wg.Wait()
	}
}

// confine keeps only the check of a request, under this runner's own sandbox.
func (w *Worker) confine(asked attempt.Request) (attempt.Request, error) {
	check := *asked.Check
	req := attempt.Request{Terms: asked.Terms, Step: asked.Step, Check: &check}
	room := &req.Terms.Room
	room.Sandbox, room.Copy, room.Dependencies = w.config.Settings.Sandbox, nil, nil
	// The request says which command gets the logins, so it could read them.
	if wantsLogins(*room) && !w.config.Logins && sandbox.HasLogins(filepath.Join(w.dir, "own")) {
		return req, errors.New("setup would get the runner's own logins to registries; remove them there, or serve with --logins")
	}
	return req, nil
}

// execute runs a request's checks. Their Setup digests include the platform, so that no other platform reuses them.
func (w *Worker) execute(ctx context.Context, m attempt.Machine, asked attempt.Request, logs string, started func(cleanroom.Progress)) (attempt.Result, error) {
	req, err := w.confine(asked)
	if err != nil {
		return attempt.Result{}, err
	}
	env, err := m.Rooms.Env(ctx, req.Terms.Room, cleanroom.Output{})
	if err != nil {
		return attempt.Result{}, err
	}
	here := env.Key(req.Check.On, "").Setup
	abroad := run.Digest([]string{w.platform, here})
	req.Check.Earlier = nil
	for _, earlier := range asked.Check.Earlier {
		if earlier.Setup == abroad {
			earlier.Setup = here
			req.Check.Earlier = append(req.Check.Earlier, earlier)
		}
	}
	local := attempt.NewLocal(m, logs, started)
	defer local.Close()
	result, err := local.Execute(ctx, req, func(attempt.Progress) error { return nil })
	if err = errors.Join(err, local.Finish(req.Step, attempt.Standing{})); err != nil {
		return result, err
	}
	for _, r := range resultsOf(result.Checked) {
		r.Setup = abroad
	}
	return result, nil
}

// publish signs a statement, and pushes it with its logs.
func (w *Worker) publish(ctx context.Context, repo *git.Repo, t Ticket, statement Statement, logs string) (blob git.Hash, err error) {
	contents := map[string][]byte{}
	if checked := statement.Result.Checked; checked != nil {
		for _, r := range resultsOf(checked) {
			if r.Reused || r.Log.File == "" {
				continue
			}
			if contents[r.Log.File], err = os.ReadFile(filepath.Join(logs, r.Log.File)); err != nil {
				return "", err
			}
		}
	}
	signed, err := statement.sign(w.signer)
	if err != nil {
		return "", err
	}
	signed.Logs = contents
	data, err := json.Marshal(signed)
	if err != nil {
		return "", err
	}
	if blob, err = repo.WriteBlob(ctx, data); err != nil {
		return "", err
	}
	exchange := repo.Exchange(w.config.Settings.Runners.Remote)
	return blob, transfer(ctx, func(ctx context.Context) error { return exchange.Push(ctx, string(blob)+":"+t.resultRef(string(blob))) })
}

// Sweep deletes what old and abandoned jobs left. It fails if the git remote cannot be read.
func (w *Worker) Sweep(ctx context.Context) error {
	if err := w.prune(ctx); err != nil {
		slog.Warn("the files of old jobs were not deleted", "why", err)
	}
	entries, _ := os.ReadDir(w.logsDir()) // A job reports a directory that cannot be used.
	for _, entry := range entries {
		if isAbandoned(entry.Name(), time.Now()) {
			_ = fsutil.RemoveAll(filepath.Join(w.logsDir(), entry.Name())) // The next sweep tries again.
		}
	}
	exchange := w.own.Exchange(w.config.Settings.Runners.Remote)
	return transfer(ctx, func(ctx context.Context) error {
		refs, err := exchange.List(ctx, jobRefs+"*")
		refs = slices.DeleteFunc(refs, func(ref string) bool { return !isAbandoned(strings.TrimPrefix(ref, jobRefs), time.Now()) })
		_ = exchange.Delete(ctx, refs...) // Another runner may have been first.
		return err
	})
}
