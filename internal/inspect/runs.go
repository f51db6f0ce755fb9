package inspect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"belay/internal/git"
	"belay/internal/problem"
	"belay/internal/redact"
	"belay/internal/run"
	"belay/internal/runstore"
	"belay/internal/secrets"
	"belay/internal/workspace"
)

// Runs lists the repository's runs, newest first. One that does not verify is listed as blocked, and makes the error.
func (in *Inspector) Runs() ([]run.Summary, error) {
	exact, err := in.Store.Runs()
	if len(exact) == 0 {
		return exact, err
	}
	runs := redact.Value(in.Secrets.Knowing(nil).Redactor(exact[0].Base, nil).KeepingHome(), exact)
	for i := range runs {
		runs[i].Branch = exact[i].Branch // as in a status
	}
	return runs, err
}

// Listed is a run among those of several repositories.
type Listed struct {
	run.Summary
	Repository   string `json:"repository"`
	NeedsSomeone bool   `json:"needs_someone"` // all or part of it will not move by itself
}

// AllRuns lists the runs of current, which may be nil, and of each repository that has worktrees under cacheRoot.
// First come those that need someone, then those that are running, and within each the latest to change.
// A repository that cannot be read makes the error, and hides no other.
func AllRuns(ctx context.Context, cacheRoot string, current *git.Repo) ([]Listed, error) {
	checkouts, failures := workspace.Repositories(cacheRoot)
	if current != nil {
		checkouts = slices.Insert(checkouts, 0, current.Root)
	}
	all, seen := []Listed{}, map[string]bool{}
	for _, checkout := range checkouts {
		repo, err := git.Open(ctx, checkout)
		if err == nil && !seen[repo.CommonDir] {
			seen[repo.CommonDir] = true
			var runs []Listed
			runs, err = runsOf(repo)
			all = append(all, runs...)
		}
		if err != nil && problem.KindOf(err) != problem.Integrity { // Such a run is listed, with the cause.
			failures = errors.Join(failures, fmt.Errorf("cannot list the runs of %s: %w", checkout, err))
		}
	}
	slices.SortStableFunc(all, func(a, b Listed) int { return cmp.Or(cmp.Compare(a.rank(), b.rank()), b.Updated.Compare(a.Updated)) })
	return all, failures
}

func (l Listed) rank() int {
	switch {
	case l.NeedsSomeone:
		return 0
	case l.State == run.StateRunning:
		return 1
	}
	return 2
}

func runsOf(repo *git.Repo) (listed []Listed, err error) {
	in := Inspector{Repo: repo, Store: runstore.New(repo, runstore.Keys{}), Secrets: secrets.NewFinder(repo)}
	defer in.Store.Close()
	runs, err := in.Runs()
	for _, s := range runs {
		needs := s.State != run.StateFinalized && s.State != run.StateCancelled
		if s.State == run.StateRunning {
			l, err := in.Store.Replay(s.ID)
			needs = err != nil || slices.ContainsFunc(l.Run().Steps, func(step *run.Step) bool { return l.Run().Why(step) != "" })
		}
		listed = append(listed, Listed{Summary: s, Repository: repo.Root, NeedsSomeone: needs})
	}
	return listed, err
}
