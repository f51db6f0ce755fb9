package attempt

import (
	"context"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"belay/internal/commitinfo"
	"belay/internal/git"
	"belay/internal/plan"
	"belay/internal/run"
	"belay/internal/text"
)

// maxSummary bounds the worker's own account in the journal. Its log has it all.
const maxSummary = 4000

// snapshot turns the worker's files into an attempt.
func (s *session) snapshot(ctx context.Context, c Change, base, answer string) (*run.Snapshot, error) {
	whole, err := s.tree.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	nested, err := s.tree.SubmoduleEdits(ctx)
	if err != nil {
		return nil, err
	}
	snapshot, err := s.applyScope(ctx, c.Task.Step, c.Ref, base, whole)
	if err != nil {
		return nil, err
	}
	for _, path := range nested {
		snapshot.SetAside = append(snapshot.SetAside, run.Aside{Path: path, Why: "it is inside a submodule"})
	}
	if len(nested) == 0 {
		s.holds = snapshot.Commit
	}
	snapshot.Summary = text.Tail(s.setting.redactor.String(answer), maxSummary)
	s.working, s.unconfirmed = nil, c.Ref
	return &snapshot, nil
}

// applyScope leaves out of a tree whatever the step may not change, and keeps both trees under refs.
func (s *session) applyScope(ctx context.Context, step plan.Step, ref, base, whole string) (snapshot run.Snapshot, err error) {
	snapshot = run.Snapshot{Base: base, Tree: whole}
	var touched []git.Change
	var g errgroup.Group
	g.Go(func() (err error) {
		touched, snapshot.Files, err = commitinfo.Compare(ctx, s.repo, base, whole)
		return err
	})
	g.Go(func() (err error) {
		snapshot.Commit, err = s.repo.Commit(ctx, whole, "Snapshot of step "+step.ID, base)
		return err
	})
	if err := g.Wait(); err != nil {
		return snapshot, err
	}
	var updates []git.RefUpdate

	tree, refused, err := s.allowedTree(ctx, step, base, whole, touched)
	if err != nil {
		return snapshot, err
	}
	if tree != whole {
		snapshot.Whole, snapshot.Tree = snapshot.Commit, tree
		updates = append(updates, git.RefUpdate{Name: ref + "-whole", New: snapshot.Whole, Force: true})
		if snapshot.Commit, err = s.repo.Commit(ctx, tree, "Snapshot of step "+step.ID+", inside its scope", base); err != nil {
			return snapshot, err
		}
		if _, snapshot.Files, err = commitinfo.Compare(ctx, s.repo, base, tree); err != nil {
			return snapshot, err
		}
		for _, f := range snapshot.Files {
			delete(refused, f.Path)
		}
		for _, path := range slices.Sorted(maps.Keys(refused)) {
			snapshot.SetAside = append(snapshot.SetAside, run.Aside{Path: path, Why: refused[path], Ref: ref + "-whole"})
		}
	}
	return snapshot, s.repo.UpdateRefs(ctx, append(updates, git.RefUpdate{Name: ref, New: snapshot.Commit, Force: true})...)
}

// allowedTree gives the tree that has only the allowed changes, and for each
// touched path why it would be missing from that tree.
func (s *session) allowedTree(ctx context.Context, step plan.Step, base, whole string, touched []git.Change) (tree string, why map[string]string, err error) {
	scope := s.scope(step)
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
			if tree, err = s.repo.Apply(ctx, base, kept); err != nil {
				return "", nil, err
			}
		}
		escaping, err := s.escapingLinks(ctx, tree, kept)
		if err != nil || len(escaping) == 0 {
			return tree, why, err
		}
		for path := range escaping {
			why[path] = "it is a link that leaves the repository"
		}
		kept = slices.DeleteFunc(kept, func(c git.Change) bool { return escaping[c.Path] })
	}
}

func (s *session) scope(step plan.Step) plan.Scope {
	return plan.NewScope(step, s.terms.AllChecks, s.terms.Protected)
}

// escapingLinks finds the changed links that lead out of the tree.
func (s *session) escapingLinks(ctx context.Context, tree string, changes []git.Change) (map[string]bool, error) {
	if !slices.ContainsFunc(changes, git.Change.Symlink) {
		return nil, nil
	}
	links, err := s.repo.Files(ctx, tree)
	if err != nil {
		return nil, err
	}
	links = slices.DeleteFunc(links, func(e git.Entry) bool { return e.Mode != git.ModeSymlink })
	ids := make([]string, len(links))
	for i, link := range links {
		ids[i] = link.ID
	}
	blobs, err := s.repo.ReadObjects(ctx, ids...)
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
