package audit

import (
	"context"
	"maps"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"belay/internal/git"
	"belay/internal/problem"
	"belay/internal/run"
)

// VerifyAll examines many runs, and gives each one's fault, or nil. It asks git for all of
// their refs and objects through two processes, and examines afresh any run that does not verify by those.
func (a *Auditor) VerifyAll(ctx context.Context, ids []string) (faults []error, err error) {
	repo, stop, err := a.Repo.ForManyReads(ctx)
	if err != nil {
		return nil, err
	}
	defer stop()
	quick := Auditor{Repo: repo, Store: a.Store}
	quick.allRefs, _ = readAllRefs(ctx, repo) // If that fails, each run's refs are read apart, and its fault names the cause.

	faults = make([]error, len(ids))
	var g errgroup.Group
	g.SetLimit(2 * runtime.NumCPU())
	for i, id := range ids {
		g.Go(func() error {
			if x, err := quick.examine(ctx, id, false); err != nil || len(x.found) > 0 {
				faults[i] = a.verify(ctx, id)
			}
			return nil
		})
	}
	return faults, g.Wait()
}

func (a *Auditor) verify(ctx context.Context, id string) error {
	x, err := a.Explain(ctx, id)
	if err == nil && !x.Verifies {
		return problem.New(problem.Integrity, "%s does not verify: %s", id, x.Differences[0].What)
	}
	return err
}

// allRefs has every branch, and every run's refs.
type allRefs struct {
	branches map[string]git.Hash
	byRun    map[string]map[string]git.Hash
}

func readAllRefs(ctx context.Context, repo *git.Repo) (*allRefs, error) {
	refs, err := repo.Refs(ctx, run.RefsPrefix, "refs/heads/")
	if err != nil {
		return nil, err
	}
	all := &allRefs{branches: refs, byRun: map[string]map[string]git.Hash{}}
	for name, hash := range refs {
		if rest, ours := strings.CutPrefix(name, run.RefsPrefix); ours {
			id, _, _ := strings.Cut(rest, "/")
			if all.byRun[id] == nil {
				all.byRun[id] = map[string]git.Hash{}
			}
			all.byRun[id][name] = hash
			delete(refs, name)
		}
	}
	return all, nil
}

// refsOf gives a run's own refs, and its branch.
func (a *Auditor) refsOf(ctx context.Context, r *run.Run) (map[string]git.Hash, error) {
	if a.allRefs == nil {
		return a.Repo.Refs(ctx, r.Ref(""), r.BranchRef())
	}
	refs := map[string]git.Hash{}
	maps.Copy(refs, a.allRefs.byRun[r.ID])
	if at := a.allRefs.branches[r.BranchRef()]; at != "" {
		refs[r.BranchRef()] = at
	}
	return refs, nil
}
