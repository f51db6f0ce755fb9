package cleanroom

import (
	"cmp"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"belay/internal/detect"
	"belay/internal/git"
	"belay/internal/plan"
	"belay/internal/run"
)

// A download has the network, and fetches from any address in a manifest or lock file. An agent
// without the network could send data that way. So a download reads an agent's version of such
// a file only if the user has let the run change dependencies.

// listedManifests gives the manifests and lock files that a plan's scopes name by their exact paths.
func listedManifests(p plan.Plan) (listed []string) {
	for _, step := range p.Steps {
		for _, scope := range step.Scope {
			if detect.IsManifest(scope) && !strings.ContainsAny(scope, "*?") {
				listed = append(listed, scope)
			}
		}
	}
	return listed
}

// existingWork is the last commit of a contract that no agent of the run has changed, if that is not its base.
func existingWork(c run.Contract) git.Hash {
	if c.FollowUp == nil {
		return ""
	}
	return c.FollowUp.Start
}

// unapprovedManifests lists the target's changed manifests and lock files that no download may read.
func (e *Env) unapprovedManifests(ctx context.Context, t Target) (paths []string, err error) {
	if t.Network || len(e.terms.Manifests) > 0 {
		return nil, nil
	}
	changes, err := e.host.repo.Changes(ctx, cmp.Or(e.terms.Existing, e.terms.Base), t.files())
	// The main manifests are protected, so one that has changed was listed, perhaps by a workflow's step.
	if err != nil || slices.ContainsFunc(changes, func(c git.Change) bool { return plan.IsManifest(c.Path) && !c.Added() }) {
		return nil, err
	}
	for _, c := range changes {
		if !detect.IsManifest(c.Path) || c.Deleted() {
			continue
		}
		if path.Ext(c.Path) == ".txt" {
			versions, err := e.host.repo.ReadObjects(ctx, string(c.OldID), string(c.NewID))
			if err != nil {
				return nil, err
			}
			if addsOnlyNames(string(versions[0]), string(versions[1])) {
				continue
			}
		}
		paths = append(paths, c.Path)
	}
	return paths, nil
}

// namedRequirement matches a line for pip that can only name a package of the index, and its versions.
var namedRequirement = regexp.MustCompile(`^([A-Za-z0-9][\w.\[\],;<>=!~*'"-]*( +[\w.,;<>=!~*'"][\w.,;<>=!~*'"-]*)*)?( *#[ -~]*)?$`)

// addsOnlyNames reports that the new lines of a requirements file name no address, and continue no line that could.
func addsOnlyNames(before, after string) bool {
	old, continued := strings.Split(before, "\n"), false
	for _, line := range strings.Split(after, "\n") {
		text := strings.TrimSuffix(line, "\r")
		if !slices.Contains(old, line) && (continued || !namedRequirement.MatchString(text)) {
			return false
		}
		continued = strings.HasSuffix(text, `\`)
	}
	return true
}
