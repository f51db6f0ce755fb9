package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"belay/internal/cleanroom"
	"belay/internal/config"
	"belay/internal/fsutil"
	"belay/internal/git"
	"belay/internal/problem"
	"belay/internal/sandbox"
	"belay/internal/sign"
	"belay/internal/text"
	"belay/internal/workspace"
)

// Checkup is the health of belay's surroundings.
type Checkup struct {
	Healthy     bool         `json:"healthy"`
	Vitals      []Vital      `json:"checks"`
	Processes   []Process    `json:"processes"`
	Performance *Performance `json:"performance,omitempty"`
}

// DoctorQuery asks Doctor for more than the usual.
type DoctorQuery struct {
	Performance bool     // account for the last run's time
	Checks      bool     // run setup and the checks on HEAD
	Commands    []string // those checks, in place of the usual ones
	Ports       []int
	Observe     func(Update) // may be nil
}

// Vital is one thing that Doctor looked at.
type Vital struct {
	Name   string   `json:"name"`
	Status string   `json:"status"` // ok, warning, failed or skipped
	Detail string   `json:"detail"`
	Fix    []string `json:"fix,omitempty"`

	kind problem.Kind // of a failure
}

func fine(name, format string, args ...any) Vital {
	return Vital{Name: name, Status: "ok", Detail: fmt.Sprintf(format, args...)}
}

func skipped(name, why string) Vital { return Vital{Name: name, Status: "skipped", Detail: why} }

func (v Vital) warns(fix ...string) Vital {
	v.Status, v.Fix = "warning", fix
	return v
}

// ailing words an error. The fix is for one that names none itself.
func ailing(name string, err error, fix ...string) Vital {
	v := Vital{Name: name, Status: "failed", kind: problem.KindOf(err)}
	if v.Detail, v.Fix = parts(err); len(v.Fix) == 0 {
		v.Fix = fix
	}
	return v
}

// Err is nil for a healthy checkup. Evidence that does not verify outranks any other failure.
func (c Checkup) Err() error {
	var names []string
	kind := problem.Broken
	for _, v := range c.Vitals {
		if v.Status == "failed" {
			if names = append(names, v.Name); v.kind == problem.Integrity {
				kind = v.kind
			}
		}
	}
	if len(names) == 0 {
		return nil
	}
	return problem.New(kind, "%s failed: %s", text.Count(len(names), "check"), listed(names))
}

// Doctor looks at all that a run depends on, in a repository or not, and goes
// on past whatever is broken.
func Doctor(ctx context.Context, dir string, q DoctorQuery) (c Checkup, err error) {
	repo, repoErr := openRepo(ctx, dir)
	var where config.Repo
	if repoErr == nil {
		where = settingsRepo(repo)
	}
	settings, settingsErr := config.Load(where)
	if settingsErr != nil {
		settings, _ = config.Load(config.Repo{}) // the user's own may still say where Codex is
	}
	e, err := outside(settings)
	if err != nil {
		return c, err
	}
	defer e.Close()
	if repoErr == nil {
		if e.pool, err = workspace.Open(repo, e.Dirs.Cache); err != nil {
			return c, err
		}
		e.Repo, e.Observe = repo, q.Observe
		e.envFiles = sync.OnceValue(e.findEnvFiles)
		e.host = cleanroom.NewHost(repo, e.pool, settings.Codex, e.hidden())
	}
	groups := []func() []Vital{
		func() []Vital { return e.gitVitals(ctx, repoErr) },
		func() []Vital { return []Vital{e.settingsVital(where.Root, settingsErr)} },
		func() []Vital { return e.backendVitals(ctx) },
		func() []Vital { return []Vital{e.sandboxVital(ctx)} },
		func() []Vital { return e.runVitals(ctx) },
		func() []Vital { return []Vital{e.diskVital()} },
	}
	var processes Vital
	c.Processes, processes = e.processVital() // before the doctor starts any of its own
	found := make([][]Vital, len(groups))
	var wg sync.WaitGroup
	for i, group := range groups {
		wg.Go(func() { found[i] = group() })
	}
	wg.Wait()
	c.Vitals = append(slices.Concat(found...), processes)
	if q.Checks {
		c.Vitals = append(c.Vitals, e.checkVitals(ctx, q)...)
	}
	if q.Performance && e.Repo != nil {
		if l, err := e.replay(""); err == nil { // any other reason than that there is no run is among the vitals
			c.Performance = new(account(l.r))
		}
	}
	c.Healthy = c.Err() == nil
	return c, context.Cause(ctx)
}

func (e *Engine) gitVitals(ctx context.Context, repoErr error) []Vital {
	version, err := git.Version(ctx)
	if err != nil {
		return []Vital{ailing("git", err)}
	}
	repository := skipped("repository", "this is not one")
	if e.Repo != nil {
		repository = fine("repository", "%s", e.Repo.Root)
		_, err := e.Repo.Head(ctx)
		if err = cmp.Or(err, e.Repo.Identity(ctx), e.roomForBranch(ctx)); err != nil {
			repository = ailing("repository", err)
		}
	} else if !errors.Is(repoErr, ErrNoRepository) {
		repository = ailing("repository", repoErr)
	}
	return []Vital{fine("git", "%s", version), repository}
}

func (e *Engine) settingsVital(root string, err error) Vital {
	if err != nil {
		return ailing("settings", err, "correct that line, or: belay config unset KEY")
	}
	if key := e.Settings.SigningKey; key != "" { // belay's own is made at first use, which this is not
		if _, err := sign.Load(e.Dirs.Config, key); err != nil {
			return ailing("settings", err, "belay config unset signing_key")
		}
	}
	if _, err := e.signers(""); err != nil {
		return ailing("settings", err, "correct or remove that file")
	}
	user, _ := config.UserFile() // the settings were loaded from it
	var files []string
	for _, file := range []string{user, config.RepoFile(root)} {
		if _, err := os.Stat(file); err == nil && (root != "" || file == user) {
			files = append(files, file)
		}
	}
	return fine("settings", "%s", cmp.Or(strings.Join(files, ", "), "no files, so the defaults"))
}

func (e *Engine) backendVitals(ctx context.Context) []Vital {
	terms := Terms{Backend: cmp.Or(e.Settings.Backend, auto)}
	info, reviewer, err := e.chooseBackends(ctx, terms.Backend)
	if err != nil {
		return []Vital{ailing("codex", err, "codex doctor"), skipped("models", "they need the backend")}
	}
	if info.Version == "" {
		info = reviewer
	}
	name, login := "codex", ", logged in"
	if info.Name == "acp" {
		name, login = "agent", ""
	} else if info.Custom {
		login = ", provider " + info.Provider
	}
	agents := fine(name, "%s through %s%s", info.Version, info.Name, login)
	if !info.Confines {
		agents.Detail += "; its agents are not confined"
		agents = agents.warns("belay config unset backend")
	}
	choices, err := e.Models(ctx, terms)
	if err != nil {
		return []Vital{agents, ailing("models", err, "belay config")}
	}
	return []Vital{agents, fine("models", "worker %s, reviewer %s",
		cmp.Or(choices.Roles.Worker.Name, "as the backend has it"), cmp.Or(choices.Roles.Reviewer.Name, "as the backend has it"))}
}

func (e *Engine) sandboxVital(ctx context.Context) Vital {
	if e.Settings.Sandbox.Off {
		return fine("sandbox", "it is off: checks run with your own access").warns("belay config unset sandbox.off")
	}
	if _, err := sandbox.FindCodex(e.Settings.Codex); err != nil {
		return skipped("sandbox", "it needs Codex")
	}
	confiner, report, err := e.host.Confiner(ctx, e.Settings.Sandbox)
	if err != nil {
		return ailing("sandbox", err)
	}
	v := fine("sandbox", "%s starts, and confines reads, writes and the network", report.Confiner)
	if report.HostLoopback {
		v.Detail += ", but for this machine's loopback"
	}
	if !confiner.Overlays() {
		v.Detail += "; it has no overlay mounts, so dependencies and caches are copied"
	}
	return v
}

// runVitals examines every run as Explain does.
func (e *Engine) runVitals(ctx context.Context) (vitals []Vital) {
	const name = "runs"
	if e.Repo == nil {
		return []Vital{skipped(name, "they belong to a repository")}
	}
	j, err := e.reader()
	var ids []string
	if err == nil {
		ids, err = j.Runs()
	}
	if err != nil {
		return []Vital{ailing(name, err, "belay explain")}
	}
	faults := make([]error, len(ids))
	var g errgroup.Group
	g.SetLimit(2 * runtime.NumCPU())
	for i, id := range ids {
		g.Go(func() error {
			x, err := e.Explain(ctx, id)
			if faults[i] = err; err == nil && !x.Verifies {
				faults[i] = problem.New(problem.Integrity, "%s does not verify: %s", id, x.Differences[0].What)
			}
			return nil
		})
	}
	_ = g.Wait() // each fault is kept apart
	for i, err := range faults {
		if err != nil {
			vitals = append(vitals, ailing(name, err, "belay explain "+ids[i]))
		}
	}
	if len(vitals) > 0 {
		return vitals
	}
	if len(ids) == 0 {
		return []Vital{fine(name, "none yet")}
	}
	return []Vital{fine(name, "%s verified, with refs and logs", text.Count(len(ids), "run"))}
}

func (e *Engine) diskVital() Vital {
	const low = 512 << 20
	v, dirs := fine("disk", "%s of worktrees and caches", text.Size(fsutil.Size(e.Dirs.Cache))), []string{e.Dirs.Cache}
	if e.Repo != nil {
		v.Detail, dirs = v.Detail+", "+text.Size(fsutil.Size(e.stateDir()))+" of journal and logs", append(dirs, e.Repo.CommonDir)
	}
	least := int64(-1)
	for _, dir := range dirs {
		if free, known := freeSpace(dir); known && (least < 0 || free < least) {
			least = free
		}
	}
	if least >= 0 {
		if v.Detail += ", " + text.Size(least) + " free"; least < low {
			return v.warns("belay clean")
		}
	}
	return v
}
