package attempt

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"belay/internal/commitinfo"
	"belay/internal/git"
	"belay/internal/plan"
	"belay/internal/run"
	"belay/internal/text"
	"belay/internal/workspace"
)

// maxSummary bounds the worker's own account in the journal. Its log has it all.
const maxSummary = 4000

// draft is all that was touched in an attempt, before its scope is applied.
type draft struct {
	step     plan.Step
	ref      string
	base     git.Hash
	files    workspace.Capture
	summary  string
	report   run.WorkerReport
	withheld []string // by the attempt before
}

// snapshot turns the worker's files into an attempt. The commit-msg hook judges the report's title.
func (s *session) snapshot(ctx context.Context, c Change, base git.Hash, summary string, report run.WorkerReport) (*run.Snapshot, error) {
	d := draft{step: c.Task.Step, ref: c.Ref, base: base, summary: text.Tail(s.shared.redactor.String(summary), maxSummary), report: report}
	if last := c.Task.Last; last != nil {
		d.withheld = last.Withheld
	}
	var patched []string
	if s.working != nil {
		patched = s.working.patched
	}
	var err error
	if d.files, err = s.tree.Pooled.Capture(ctx, s.scope(d.step).Lists, patched); err != nil {
		return nil, err
	}
	snapshot, err := s.takeSnapshot(ctx, d)
	if err != nil {
		return nil, err
	}
	// A repair goes on in this worktree only if the journal's paths are enough to make it hold the snapshot.
	restorable := !slices.ContainsFunc(snapshot.SetAside, func(a run.Aside) bool { return !utf8.ValidString(a.Path) })
	if restorable && len(d.files.InSubmodules) == 0 {
		if err := s.tree.Pooled.Restore(ctx, snapshot.Tree, snapshot.Formatted); err != nil {
			return nil, err
		}
		s.inTree = snapshot.Commit
	}
	s.working, s.unconfirmed = nil, c.Ref
	return &snapshot, nil
}

// takeSnapshot leaves out of a draft whatever the step may not change, has the rest formatted, and keeps both under refs.
func (s *session) takeSnapshot(ctx context.Context, d draft) (snapshot run.Snapshot, err error) {
	snapshot = run.Snapshot{Base: d.base, Summary: d.summary, Report: d.report}
	whole, err := s.apply(ctx, d.files.Tree, d.files.Ignored)
	if err != nil {
		return snapshot, err
	}
	var g errgroup.Group
	var base *commitinfo.Info
	g.Go(func() (err error) { base, err = s.local.machine.Commits.Get(ctx, d.base); return err })
	touched, err := s.setTree(ctx, &snapshot, d.step, whole)
	if err := cmp.Or(g.Wait(), err); err != nil {
		return snapshot, err
	}
	scope := plan.NewScopeIn(base.Files, d.step, slices.Concat(s.terms.AllChecks, s.terms.Commits.Commands()), s.terms.Protected)
	refused := refusals(scope, touched, d.files.Ignored)
	snapshot.Proposed = newPackageSettings(scope, base.Files, touched, refused)
	for _, path := range snapshot.Proposed {
		delete(refused, path)
	}
	tree, err := s.allowedTree(ctx, d.base, whole, touched, refused)
	if err != nil {
		return snapshot, err
	}
	tree, edits, err := s.formatAndRunHooks(ctx, &snapshot, d, scope, tree)
	if err != nil {
		return snapshot, err
	}
	if tree != snapshot.Tree {
		if _, err := s.setTree(ctx, &snapshot, d.step, tree); err != nil {
			return snapshot, err
		}
	}
	s.room.Prefetch(s.background, snapshot.Commit)
	if whole, err = s.apply(ctx, whole, slices.Concat(edits, d.files.SubmoduleFiles)); err != nil {
		return snapshot, err
	}
	updates := []git.RefUpdate{{Name: d.ref, New: snapshot.Commit, Force: true}}
	if whole != tree {
		if snapshot.Whole, err = s.repo.Commit(ctx, whole, "Snapshot of step "+d.step.ID+", with what was set aside", d.base); err != nil {
			return snapshot, err
		}
		updates = append(updates, git.RefUpdate{Name: d.wholeRef(), New: snapshot.Whole, Force: true})
	}
	snapshot.SetAside = d.setAside(refused)
	if err := s.assess(ctx, &snapshot, d, scope, touched); err != nil {
		return snapshot, err
	}
	return snapshot, s.repo.UpdateRefs(ctx, updates...)
}

func (d draft) wholeRef() string { return d.ref + "-whole" }

// setTree makes a tree the snapshot's, and gives its changes.
func (s *session) setTree(ctx context.Context, snapshot *run.Snapshot, step plan.Step, tree git.Hash) (changes []git.Change, _ error) {
	snapshot.Tree = tree
	var g errgroup.Group
	g.Go(func() (err error) {
		changes, snapshot.Files, err = commitinfo.Compare(ctx, s.repo, snapshot.Base, tree)
		return err
	})
	g.Go(func() (err error) {
		snapshot.Commit, err = s.repo.Commit(ctx, tree, "Snapshot of step "+step.ID, snapshot.Base)
		return err
	})
	err := g.Wait()
	return changes, err
}

// apply is the repository's Apply, at no cost for no changes.
func (s *session) apply(ctx context.Context, tree git.Hash, changes []git.Change) (git.Hash, error) {
	if len(changes) == 0 {
		return tree, nil
	}
	return s.repo.Apply(ctx, tree, changes)
}

// refusals says why each touched path that may not land may not.
func refusals(scope plan.Scope, touched, ignored []git.Change) map[string]string {
	refused := map[string]string{}
	for _, c := range ignored {
		if !scope.Lists(c.Path) {
			refused[c.Path] = run.WhyIgnored
		}
	}
	for _, c := range touched {
		if why := scope.Refuses(c.Path, !c.Added()); why != "" && refused[c.Path] == "" {
			refused[c.Path] = why
		}
	}
	return refused
}

// allowedTree gives the tree without the refused changes. It adds to refused the others that cannot be in that tree.
func (s *session) allowedTree(ctx context.Context, base, whole git.Hash, touched []git.Change, refused map[string]string) (tree git.Hash, err error) {
	var kept []git.Change
	for tree = whole; ; {
		kept = slices.DeleteFunc(slices.Clone(touched), func(c git.Change) bool { return refused[c.Path] != "" })
		if len(kept) < len(touched) {
			if tree, err = s.repo.Apply(ctx, base, kept); err != nil {
				return "", err
			}
		}
		escaping, err := s.escapingLinks(ctx, tree, kept)
		if err != nil {
			return "", err
		}
		if len(escaping) == 0 {
			break
		}
		for path := range escaping {
			refused[path] = "it is a link that leaves the repository"
		}
	}
	if tree == whole {
		return tree, nil
	}
	missing, err := s.repo.Changes(ctx, tree, whole)
	for _, c := range missing {
		if refused[c.Path] == "" {
			refused[c.Path] = "it would displace a path that is outside the scope"
		}
	}
	return tree, err
}

// setAside lists the refused paths, and those that no snapshot could hold.
func (d draft) setAside(refused map[string]string) (all []run.Aside) {
	for _, path := range slices.Sorted(maps.Keys(refused)) {
		all = append(all, run.Aside{Path: path, Why: refused[path], Ref: d.wholeRef()})
	}
	for _, path := range d.files.InSubmodules {
		aside := run.Aside{Path: path, Why: "it is inside a submodule"}
		if slices.ContainsFunc(d.files.SubmoduleFiles, func(c git.Change) bool { return c.Path == path }) {
			aside.Ref = d.wholeRef()
		}
		all = append(all, aside)
	}
	for _, path := range slices.Sorted(maps.Keys(d.files.TooLarge)) {
		why := fmt.Sprintf("at %s it is too large to keep, unless --scope lists its exact path", text.Size(d.files.TooLarge[path]))
		all = append(all, run.Aside{Path: path, Why: why})
	}
	for _, path := range d.files.TooDeep {
		all = append(all, run.Aside{Path: path, Why: "its directories nest too deep to be read"})
	}
	return all
}

// scope has only the rules that need none of the base's files.
func (s *session) scope(step plan.Step) plan.Scope {
	return plan.NewScope(step, s.terms.AllChecks, s.terms.Protected)
}

// escapingLinks finds the changed links that lead out of the tree.
func (s *session) escapingLinks(ctx context.Context, tree git.Hash, changes []git.Change) (map[string]bool, error) {
	if !slices.ContainsFunc(changes, git.Change.Symlink) {
		return nil, nil
	}
	links, err := s.repo.Files(ctx, string(tree))
	if err != nil {
		return nil, err
	}
	links = slices.DeleteFunc(links, func(e git.Entry) bool { return e.Mode != git.ModeSymlink })
	ids := make([]string, len(links))
	for i, link := range links {
		ids[i] = string(link.ID)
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
