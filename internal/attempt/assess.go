package attempt

import (
	"context"
	"encoding/json"
	"io"
	"path"
	"slices"

	"belay/internal/detect"
	"belay/internal/git"
	"belay/internal/plan"
	"belay/internal/run"
	"belay/internal/testreport"
	"belay/internal/text"
)

// mostNamed is how many paths a hold or a criterion names.
const mostNamed = 10

// newPackageSettings picks the protected files that stay in a snapshot, for a person to approve: the
// settings of a new package. They are in a directory that the base lacks, beside other files that land.
func newPackageSettings(scope plan.Scope, base detect.Files, touched []git.Change, refused map[string]string) (proposed []string) {
	populated := map[string]bool{}
	for _, c := range touched {
		for dir := path.Dir(c.Path); refused[c.Path] == "" && !base.Has(dir) && dir != "."; dir = path.Dir(dir) {
			populated[dir] = true
		}
	}
	for _, c := range touched {
		if refused[c.Path] == plan.WhyProtected && populated[path.Dir(c.Path)] && !c.Symlink() && scope.IsPackageSetting(c.Path) {
			proposed = append(proposed, c.Path)
		}
	}
	return proposed
}

// assess finds what a person must decide about a snapshot, and what its reviewer must judge.
func (s *session) assess(ctx context.Context, snapshot *run.Snapshot, d draft, scope plan.Scope, touched []git.Change) (err error) {
	if snapshot.Withheld, err = s.withheldManifests(ctx, snapshot, d.withheld, touched); err != nil {
		return err
	}
	if len(snapshot.Proposed) > 0 {
		snapshot.Holds = append(snapshot.Holds, "it adds protected files in a new directory ("+text.List(snapshot.Proposed, mostNamed)+")")
	}
	if len(snapshot.Withheld) > 0 {
		snapshot.Holds = append(snapshot.Holds, "it would land without its edits to protected files that it may need ("+
			text.List(snapshot.Withheld, mostNamed)+"); to keep them, add their exact paths to the scope with belay plan edit")
	}
	if snapshot.Refusal != nil {
		snapshot.Holds = append(snapshot.Holds, snapshot.Refusal.Fault())
	}
	if len(snapshot.Files) == 0 {
		return nil
	}
	if snapshot.Media, err = MediaFiles(ctx, s.repo, *snapshot); err != nil {
		return err
	}
	change, err := s.readChange(ctx, snapshot.Base, snapshot.Tree)
	if err != nil {
		return err
	}
	snapshot.Criteria = change.Criteria()
	var wanted []string // The scope covers these, so the worker had reason to think that they would land.
	for _, aside := range snapshot.SetAside {
		if why := scope.Refuses(aside.Path, false); why == "" && aside.Why != scope.Refuses(aside.Path, true) || why == plan.WhyProtected {
			wanted = append(wanted, aside.Path)
		}
	}
	if len(wanted) > 0 {
		snapshot.Criteria = append(snapshot.Criteria, "The change is complete without what was set aside: "+text.List(wanted, mostNamed))
	}
	for i, criterion := range snapshot.Criteria {
		snapshot.Criteria[i] = text.Line(s.shared.redactor.String(criterion))
	}
	return nil
}

// withheldManifests lists the manifests whose edits this attempt or an earlier one set aside for being protected.
// A repair starts without those edits, so that it does not repeat them is no sign that they are not needed.
func (s *session) withheldManifests(ctx context.Context, snapshot *run.Snapshot, earlier []string, touched []git.Change) ([]string, error) {
	landing := snapshot.Paths()
	withheld := slices.DeleteFunc(slices.Clone(earlier), func(file string) bool { return slices.Contains(landing, file) })
	for _, aside := range snapshot.SetAside {
		if aside.Why != plan.WhyProtected || !plan.IsManifest(aside.Path) {
			continue
		}
		c := touched[slices.IndexFunc(touched, func(c git.Change) bool { return c.Path == aside.Path })]
		if path.Base(c.Path) == "package.json" && !c.Added() && !c.Deleted() {
			versions, err := s.repo.ReadObjects(ctx, string(c.OldID), string(c.NewID))
			if err != nil {
				return nil, err
			}
			if sameButForScripts(versions[0], versions[1]) {
				continue
			}
		}
		withheld = append(withheld, aside.Path)
	}
	slices.Sort(withheld)
	return slices.Compact(withheld), nil
}

// sameButForScripts reports whether two versions of a package.json differ in nothing but their scripts.
func sameButForScripts(before, after []byte) bool {
	rest := func(data []byte) string {
		var members map[string]json.RawMessage
		if json.Unmarshal(data, &members) != nil {
			return string(data)
		}
		delete(members, "scripts")
		return run.Digest(members)
	}
	return rest(before) == rest(after)
}

// readChange reads a diff as git writes it, so that its size does not matter.
func (s *session) readChange(ctx context.Context, from, to git.Hash) (testreport.Change, error) {
	r, w := io.Pipe()
	defer r.Close()
	go func() { w.CloseWithError(s.repo.Diff(ctx, git.DiffRequest{From: from, To: to}, w)) }()
	return testreport.ReadDiff(r)
}
