package cleanroom

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"belay/internal/detect"
	"belay/internal/git"
)

// A download has the network, and fetches from any address in a manifest or lock file. An agent
// without the network could send data that way. So a download reads an agent's version of such
// a file only if the user has let the run change dependencies.

// unapprovedManifests lists the target's changed manifests and lock files that no download may read.
// changes are the target's from the base.
func (e *Env) unapprovedManifests(ctx context.Context, t Target, changes []git.Change) (paths []string, err error) {
	if t.Network || len(e.terms.Manifests) > 0 {
		return nil, nil
	}
	if e.terms.Existing != "" {
		sinceExisting, err := e.host.repo.Changes(ctx, e.terms.Existing, t.files())
		if err != nil {
			return nil, err
		}
		earlier := func(c git.Change) bool { return slices.Contains(e.terms.Unlisted, c.Path) }
		changes = slices.DeleteFunc(slices.Clone(changes), func(c git.Change) bool { return !earlier(c) })
		changes = append(changes, slices.DeleteFunc(sinceExisting, earlier)...)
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
