// Package doctor looks at all that a run depends on, and says how to fix what is broken.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"belay/internal/audit"
	"belay/internal/backends"
	"belay/internal/cleanroom"
	"belay/internal/commitinfo"
	"belay/internal/config"
	"belay/internal/git"
	"belay/internal/problem"
	"belay/internal/proposal"
	"belay/internal/runstore"
	"belay/internal/secrets"
	"belay/internal/text"
	"belay/internal/workspace"
)

// Doctor has what a run would use. Outside a repository, Repo, Pool and Auditor are nil.
type Doctor struct {
	Repo        *git.Repo
	RepoErr     error // why there is no Repo
	Settings    *config.Settings
	SettingsErr error // why Settings are not all that the files say
	Dirs        config.Paths

	Store    *runstore.Store
	Pool     *workspace.Pool
	Rooms    *cleanroom.Host
	Backends *backends.Registry
	Commits  *commitinfo.Cache
	Secrets  *secrets.Finder
	Proposer *proposal.Proposer
	Auditor  *audit.Auditor
	Started  func(cleanroom.Progress)
}

// Report is the health of belay's surroundings.
type Report struct {
	Healthy     bool         `json:"healthy"`
	Checks      []Check      `json:"checks"`
	Processes   []Process    `json:"processes"`
	Performance *Performance `json:"performance,omitempty"`
}

// Query asks Doctor for more than the usual.
type Query struct {
	Performance bool     // account for the last run's time
	Checks      bool     // run setup and the checks on HEAD
	Commands    []string // those checks, in place of the usual ones
	Ports       []int
}

// Check is one thing that Doctor looked at.
type Check struct {
	Name   string   `json:"name"`
	Status string   `json:"status"` // ok, warning, failed or skipped
	Detail string   `json:"detail"`
	Fix    []string `json:"fix,omitempty"`

	kind problem.Kind // of a failure
}

func passed(name, format string, args ...any) Check {
	return Check{Name: name, Status: "ok", Detail: fmt.Sprintf(format, args...)}
}

func skipped(name, why string) Check { return Check{Name: name, Status: "skipped", Detail: why} }

func (c Check) warns(fix ...string) Check {
	c.Status, c.Fix = "warning", fix
	return c
}

// failed describes an error. The fix is for one that names none itself.
func failed(name string, err error, fix ...string) Check {
	check := Check{Name: name, Status: "failed", kind: problem.KindOf(err)}
	check.Detail, check.Fix = problem.Parts(err)
	if len(check.Fix) == 0 {
		check.Fix = fix
	}
	return check
}

// Err is nil for a healthy report. Evidence that does not verify outranks any other failure.
func (r Report) Err() error {
	var names []string
	kind := problem.Broken
	for _, check := range r.Checks {
		if check.Status == "failed" {
			names = append(names, check.Name)
			if check.kind == problem.Integrity {
				kind = check.kind
			}
		}
	}
	if len(names) == 0 {
		return nil
	}
	return problem.New(kind, "%s failed: %s", text.Count(len(names), "check"), text.List(names, 5))
}

// Examine looks at all that a run depends on, and goes on past whatever is broken.
func (d *Doctor) Examine(ctx context.Context, q Query) (c Report, err error) {
	groups := []func() []Check{
		func() []Check { return d.gitChecks(ctx) },
		func() []Check { return []Check{d.settingsCheck()} },
		func() []Check { return d.backendChecks(ctx) },
		func() []Check { return []Check{d.sandboxCheck(ctx)} },
		func() []Check { return d.runChecks(ctx) },
		func() []Check { return d.runnerChecks(ctx) },
		func() []Check { return []Check{d.diskCheck()} },
	}
	var processes Check
	c.Processes, processes = d.processCheck() // before the doctor starts any of its own
	found := make([][]Check, len(groups))
	var wg sync.WaitGroup
	for i, group := range groups {
		wg.Go(func() { found[i] = group() })
	}
	wg.Wait()
	c.Checks = append(slices.Concat(found...), processes)
	if q.Checks {
		c.Checks = append(c.Checks, d.projectChecks(ctx, q)...)
	}
	if q.Performance && d.Repo != nil {
		if l, err := d.Store.Replay(""); err == nil { // any other reason than that there is no run is among the checks
			c.Performance = new(timeSpent(l.Run()))
		}
	}
	c.Healthy = c.Err() == nil
	return c, context.Cause(ctx)
}
