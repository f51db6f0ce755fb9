package engine

import (
	"context"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"belay/internal/git"
	"belay/internal/plan"
	"belay/internal/run"
	"belay/internal/text"
)

// maxSummary bounds the worker's own account in the journal. Its log has it all.
const maxSummary = 4000

// snapshot turns the worker's files into an attempt.
func (s *stepRun) snapshot(ctx context.Context, step run.Step, base, answer string) (*run.Worked, error) {
	whole, err := s.tree.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	nested, err := s.tree.SubmoduleEdits(ctx)
	if err != nil {
		return nil, err
	}
	snapshot, err := s.cut(ctx, step, base, whole)
	if err != nil {
		return nil, err
	}
	for _, path := range nested {
		snapshot.SetAside = append(snapshot.SetAside, run.Aside{Path: path, Why: "it is inside a submodule"})
	}
	if len(nested) == 0 {
		s.holds = snapshot.Commit
	}
	snapshot.Summary = text.Tail(s.redactor.String(answer), maxSummary)
	return &run.Worked{Step: step.ID, Attempt: step.NextAttempt(), Snapshot: snapshot}, nil
}

// cut leaves out of a tree whatever the step may not change, and keeps both trees under refs.
func (d *driver) cut(ctx context.Context, step run.Step, base, whole string) (snapshot run.Snapshot, err error) {
	snapshot = run.Snapshot{Base: base, Tree: whole}
	var touched []git.Change
	var g errgroup.Group
	g.Go(func() (err error) { touched, snapshot.Files, err = d.compare(ctx, base, whole); return err })
	g.Go(func() (err error) {
		snapshot.Commit, err = d.Repo.Commit(ctx, whole, "Snapshot of step "+step.ID, base)
		return err
	})
	if err := g.Wait(); err != nil {
		return snapshot, err
	}
	var ref string
	d.read(func(r *run.Run) { ref = r.AttemptRef(step) })
	var updates []git.RefUpdate

	tree, refused, err := d.confine(ctx, step.Step, base, whole, touched)
	if err != nil {
		return snapshot, err
	}
	if tree != whole {
		snapshot.Whole, snapshot.Tree = snapshot.Commit, tree
		updates = append(updates, git.RefUpdate{Name: ref + "-whole", New: snapshot.Whole, Force: true})
		if snapshot.Commit, err = d.Repo.Commit(ctx, tree, "Snapshot of step "+step.ID+", inside its scope", base); err != nil {
			return snapshot, err
		}
		if _, snapshot.Files, err = d.compare(ctx, base, tree); err != nil {
			return snapshot, err
		}
		for _, f := range snapshot.Files {
			delete(refused, f.Path)
		}
		for _, path := range slices.Sorted(maps.Keys(refused)) {
			snapshot.SetAside = append(snapshot.SetAside, run.Aside{Path: path, Why: refused[path], Ref: ref + "-whole"})
		}
	}
	return snapshot, d.Repo.UpdateRefs(ctx, append(updates, git.RefUpdate{Name: ref, New: snapshot.Commit, Force: true})...)
}

// confine gives the tree that has only the allowed changes, and for each
// touched path why it would be missing from that tree.
func (d *driver) confine(ctx context.Context, step plan.Step, base, whole string, touched []git.Change) (tree string, why map[string]string, err error) {
	scope := plan.NewScope(step, d.everyCheck(), d.c.Protected)
	why = map[string]string{}
	kept := slices.DeleteFunc(slices.Clone(touched), func(c git.Change) bool {
		if why[c.Path] = scope.Refuses(c.Path, !c.Added()); why[c.Path] != "" {
			return true
		}
		why[c.Path] = "it would displace a path that is outside the scope"
		return false
	})
	for tree = whole; ; {
		if len(kept) < len(touched) {
			if tree, err = d.Repo.Apply(ctx, base, kept); err != nil {
				return "", nil, err
			}
		}
		escaping, err := d.escapingLinks(ctx, tree, kept)
		if err != nil || len(escaping) == 0 {
			return tree, why, err
		}
		for path := range escaping {
			why[path] = "it is a link that leaves the repository"
		}
		kept = slices.DeleteFunc(kept, func(c git.Change) bool { return escaping[c.Path] })
	}
}

// everyCheck lists the plan's checks, whose scripts are protected in every step.
func (d *driver) everyCheck() []plan.Check { return d.c.Plan.AllChecks() }

// escapingLinks finds the changed links that lead out of the tree.
func (d *driver) escapingLinks(ctx context.Context, tree string, changes []git.Change) (map[string]bool, error) {
	if !slices.ContainsFunc(changes, git.Change.Symlink) {
		return nil, nil
	}
	links, err := d.Repo.Files(ctx, tree)
	if err != nil {
		return nil, err
	}
	links = slices.DeleteFunc(links, func(e git.Entry) bool { return e.Mode != git.ModeSymlink })
	ids := make([]string, len(links))
	for i, link := range links {
		ids[i] = link.ID
	}
	blobs, err := d.Repo.ReadObjects(ctx, ids...)
	if err != nil {
		return nil, err
	}
	targets := map[string]string{}
	for i, link := range links {
		targets[link.Path] = string(blobs[i])
	}
	target := func(path string) (string, bool) { t, ok := targets[path]; return t, ok }
	escaping := map[string]bool{}
	for _, c := range changes {
		if c.Symlink() && plan.LinkEscapes(c.Path, target) {
			escaping[c.Path] = true
		}
	}
	return escaping, nil
}

// compare lists the changes between two trees, and their sizes.
func (e *Engine) compare(ctx context.Context, from, to string) (changes []git.Change, files []run.File, err error) {
	var counts []git.LineCount
	var g errgroup.Group
	g.Go(func() (err error) { changes, err = e.Repo.Changes(ctx, from, to); return err })
	g.Go(func() (err error) { counts, err = e.Repo.LineCounts(ctx, from, to); return err })
	if err := g.Wait(); err != nil {
		return nil, nil, err
	}
	sizes := make(map[string]git.LineCount, len(counts))
	for _, c := range counts {
		sizes[c.Path] = c
	}
	files = make([]run.File, len(changes))
	for i, c := range changes {
		files[i] = run.File{Path: c.Path, Change: "modified", Added: sizes[c.Path].Added, Removed: sizes[c.Path].Removed}
		if c.Added() {
			files[i].Change = "added"
		} else if c.Deleted() {
			files[i].Change = "deleted"
		}
	}
	return changes, files, nil
}
