// Package engine has one method for each thing that a user can do. It gets their consent, and
// connects the packages that do the work, so that the command line, MCP and the dashboard cannot differ.
package engine

import (
	"context"
	"errors"
	"sync"
	"time"

	"belay/internal/agent"
	"belay/internal/backends"
	"belay/internal/cleanroom"
	"belay/internal/commitinfo"
	"belay/internal/config"
	"belay/internal/consent"
	"belay/internal/git"
	"belay/internal/proposal"
	"belay/internal/runstore"
	"belay/internal/sandbox"
	"belay/internal/secrets"
	"belay/internal/workspace"
)

// Engine works on one repository for one caller.
type Engine struct {
	Repo     *git.Repo // nil outside a repository
	Settings config.Settings
	Dirs     config.Paths

	// Set these before the first call.
	Yes     bool          // the user said --yes
	Ask     consent.Asker // nil if there is nobody to ask
	Observe func(Update)  // may be nil; it is called for one update at a time
	Backoff time.Duration // before the first retry of a turn that could not run

	feed     *feed
	store    *runstore.Store
	pool     *workspace.Pool
	rooms    *cleanroom.Host
	backends *backends.Registry
	commits  *commitinfo.Cache
	secrets  *secrets.Finder
	proposer *proposal.Proposer
}

// Options are what an engine is built from.
type Options struct {
	Settings config.Settings
	Dirs     config.Paths
	StandIn  agent.Backend // if set, it replaces every backend, for the demo and unit tests
}

// Open finds the repository that contains dir, and its settings. It writes nothing.
func Open(ctx context.Context, dir string) (*Engine, error) {
	return OpenWith(ctx, dir, func(*Options) {})
}

// OpenWith is Open, but adjust may first change what was loaded.
func OpenWith(ctx context.Context, dir string, adjust func(*Options)) (*Engine, error) {
	repo, err := openRepo(ctx, dir)
	if err != nil {
		return nil, err
	}
	settings, err := config.Load(settingsRepo(repo))
	if err != nil {
		return nil, err
	}
	return build(repo, settings, adjust)
}

// OpenAnywhere is Open for what also makes sense outside a repository: Models and Integrations.
func OpenAnywhere(ctx context.Context, dir string) (*Engine, error) {
	if Root(ctx, dir) != "" {
		return Open(ctx, dir)
	}
	settings, err := config.Load(config.Repo{})
	if err != nil {
		return nil, err
	}
	return build(nil, settings, func(*Options) {})
}

// openRepo finds the repository that contains dir, or that a worktree of belay's is for.
func openRepo(ctx context.Context, dir string) (*git.Repo, error) {
	dirs, _ := config.Dirs() // Without a cache directory there are no worktrees.
	return git.Open(ctx, workspace.CheckoutOf(dir, dirs.Cache))
}

// build connects the parts. repo may be nil.
func build(repo *git.Repo, settings config.Settings, adjust func(*Options)) (*Engine, error) {
	dirs, err := config.Dirs()
	if err != nil {
		return nil, err
	}
	o := Options{Settings: settings, Dirs: dirs}
	adjust(&o)
	e := &Engine{Repo: repo, Settings: o.Settings, Dirs: o.Dirs, Backoff: time.Second}
	e.feed = newFeed(&e.Observe)
	e.store = runstore.New(repo, runstore.Keys{ConfigDir: e.Dirs.Config, SigningKey: e.Settings.SigningKey})
	e.store.OnEvent = e.feed.event
	if repo != nil {
		if e.pool, err = workspace.Open(repo, e.Dirs.Cache); err != nil {
			return nil, err
		}
		e.secrets = secrets.NewFinder(repo)
	}
	e.rooms = cleanroom.NewHost(repo, e.pool, e.Settings.Codex, e.hidden())
	e.commits = e.rooms.Commits()
	e.backends = backends.NewRegistry(backends.Options{
		Settings: &e.Settings, StandIn: o.StandIn, Hide: e.hidden(),
		Confiner: func(ctx context.Context) (sandbox.Confiner, error) {
			confiner, _, err := e.rooms.Confiner(ctx, e.Settings.Sandbox)
			return confiner, err
		},
	})
	e.proposer = &proposal.Proposer{
		Repo: repo, Settings: &e.Settings, Backends: e.backends, Commits: e.commits, Pool: e.pool, Rooms: e.rooms, Secrets: e.secrets,
	}
	return e, nil
}

// Close ends every process that the engine started, other than a detached driver.
func (e *Engine) Close() error {
	var backendsErr error
	var wg sync.WaitGroup
	wg.Go(func() { backendsErr = e.backends.Close() })
	wg.Go(e.rooms.Close)
	err := e.store.Close()
	wg.Wait()
	return errors.Join(err, backendsErr)
}

// hidden lists what no sandboxed command may read, beyond the usual stores of credentials.
func (e *Engine) hidden() []string {
	paths := append([]string{e.Dirs.Config}, e.Settings.Runners.Secrets()...)
	if e.Repo != nil {
		paths = append(paths, e.store.Dir())
	}
	if key := e.Settings.SigningKey; key != "" {
		paths = append(paths, key)
	}
	return paths
}
