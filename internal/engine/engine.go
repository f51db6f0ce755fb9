// Package engine is what can be done to a run. Every rule lives here, so that
// the command line, MCP and the dashboard cannot differ.
package engine

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"time"

	"belay/internal/agent"
	"belay/internal/cleanroom"
	"belay/internal/config"
	"belay/internal/git"
	"belay/internal/journal"
	"belay/internal/run"
	"belay/internal/sign"
	"belay/internal/workspace"
)

// Engine works on one repository for one caller. Set its exported fields
// before the first call.
type Engine struct {
	Repo     *git.Repo
	Settings config.Settings
	Dirs     config.Paths

	Yes     bool          // the user said --yes
	Ask     Asker         // nil if there is nobody to ask
	Observe func(Update)  // may be nil
	StandIn agent.Backend // replaces every backend, for the demo and unit tests
	Backoff time.Duration // before the first retry of a turn that could not run

	pool     *workspace.Pool
	host     *cleanroom.Host
	signer   func() (*sign.Signer, error)
	envFiles func() []string // findEnvFiles, called once
	mu       sync.Mutex
	journal  *journal.Journal
	writable bool
	backends map[string]*backend
	surveys  map[string]func() (*survey, error)
	closers  []func() error
}

// Update is news from a run that this process drives. It has an Event or an
// Activity. Run is set with an Event, and may be read only during the call.
type Update struct {
	Run      *run.Run
	Event    *run.Event
	Agent    string // whose Activity it is: an agent, or for a check its step
	Activity agent.Activity
}

// The activities of belay's own, beside those of agents.
const (
	Checking agent.ActivityKind = "check"  // Text is a check that has started
	Setup    agent.ActivityKind = "setup"  // Text is a setup command that has started
	Prompted agent.ActivityKind = "prompt" // in logs: Text was sent to the agent
	Errored  agent.ActivityKind = "error"  // in logs: the whole error that ended a turn
)

// openRepo finds the repository that contains dir, or that a worktree of belay's is for.
func openRepo(ctx context.Context, dir string) (*git.Repo, error) {
	dirs, _ := config.Dirs() // Without a cache directory there are no worktrees.
	return git.Open(ctx, workspace.CheckoutOf(dir, dirs.Cache))
}

// Open finds the repository that contains dir, and its settings. It writes nothing.
func Open(ctx context.Context, dir string) (*Engine, error) {
	repo, err := openRepo(ctx, dir)
	if err != nil {
		return nil, err
	}
	e := &Engine{
		Repo: repo, Backoff: time.Second, backends: map[string]*backend{},
		surveys: map[string]func() (*survey, error){},
	}
	if e.Settings, err = config.Load(settingsRepo(repo)); err != nil {
		return nil, err
	}
	if e.Dirs, err = config.Dirs(); err != nil {
		return nil, err
	}
	if e.pool, err = workspace.Open(repo, e.Dirs.Cache); err != nil {
		return nil, err
	}
	e.host = cleanroom.NewHost(repo, e.pool, e.Settings.Codex, e.hidden())
	e.signer = sync.OnceValues(func() (*sign.Signer, error) { return sign.Load(e.Dirs.Config, e.Settings.SigningKey) })
	e.envFiles = sync.OnceValue(e.findEnvFiles)
	return e, nil
}

// Close ends every process that the engine started, other than a detached driver.
func (e *Engine) Close() error {
	errs := make([]error, len(e.closers))
	var wg sync.WaitGroup
	for i, closer := range e.closers {
		wg.Go(func() { errs[i] = closer() })
	}
	e.host.Close()
	wg.Wait()
	e.closers = nil
	return errors.Join(errs...)
}

// stateDir holds the journal, the logs and the locks.
func (e *Engine) stateDir() string { return filepath.Join(e.Repo.CommonDir, "belay") }

func (e *Engine) logDir(id string) string { return filepath.Join(e.stateDir(), "logs", id) }

// reader gives the journal without creating or changing anything.
func (e *Engine) reader() (*journal.Journal, error) { return e.openJournal(false) }

func (e *Engine) writer() (*journal.Journal, error) { return e.openJournal(true) }

func (e *Engine) openJournal(write bool) (*journal.Journal, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.journal != nil && (e.writable || !write) {
		return e.journal, nil
	}
	open := journal.OpenReadOnly
	if write {
		open = journal.Open
	}
	j, err := open(e.stateDir())
	if err != nil {
		return nil, err
	}
	e.journal, e.writable, e.closers = j, write, append(e.closers, j.Close)
	return j, nil
}

func (e *Engine) tell(u Update) {
	if e.Observe != nil {
		e.Observe(u)
	}
}

// hidden lists what no sandboxed command may read, beyond the usual stores of credentials.
func (e *Engine) hidden() []string {
	paths := []string{e.Dirs.Config}
	if e.Repo != nil {
		paths = append(paths, e.stateDir())
	}
	if key := e.Settings.SigningKey; key != "" {
		paths = append(paths, key)
	}
	return paths
}

func home() string {
	dir, _ := os.UserHomeDir() // with none, there is no home path to redact
	return dir
}
