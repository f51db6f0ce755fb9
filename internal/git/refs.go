package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"belay/internal/text"
)

// lockPatience is how long a ref's lock may be held before its owner counts as dead.
const lockPatience = 2 * time.Second

// IsID tells a full object id from any other way to name a revision.
func IsID(rev string) bool {
	return (len(rev) == 40 || len(rev) == 64) && strings.Trim(rev, "0123456789abcdef") == ""
}

// Resolve gives the id of the object that rev names, or ErrNotFound.
func (r *Repo) Resolve(ctx context.Context, rev string) (Hash, error) {
	name := rev
	if IsID(rev) {
		name += "^{object}" // git accepts any well-formed id unless it must read the object
	}
	id, err := r.git("rev-parse", "--verify", "--quiet", "--end-of-options", name).line(ctx)
	if saidNo(err) || err == nil && !IsID(id) {
		return "", fmt.Errorf("revision %s: %w", text.Line(rev), ErrNotFound)
	}
	return Hash(id), err
}

// Refs maps full ref names to ids. A pattern is a name, a directory of refs or a glob.
func (r *Repo) Refs(ctx context.Context, patterns ...string) (map[string]Hash, error) {
	out, err := r.git(append([]string{"for-each-ref", "--format=%(objectname) %(refname)", "--"}, patterns...)...).line(ctx)
	if err != nil {
		return nil, err
	}
	refs := map[string]Hash{}
	for line := range strings.SplitSeq(out, "\n") {
		if id, name, ok := strings.Cut(line, " "); ok {
			refs[name] = Hash(id)
		}
	}
	return refs, nil
}

// RefUpdate moves a ref from Old to New. An empty Old means that the ref must
// not exist, and an empty New deletes it. Force ignores Old.
type RefUpdate struct {
	Name     string
	New, Old Hash
	Force    bool
}

// RefMovedError reports a ref that was not where an update expected it.
type RefMovedError struct {
	Name      string
	Want, Got Hash
}

func (e *RefMovedError) Error() string {
	return fmt.Sprintf("%s has moved: expected %s, found %s", e.Name, cmp.Or(e.Want.Short(), "nothing"), cmp.Or(e.Got.Short(), "nothing"))
}

func (u RefUpdate) records() []string {
	switch {
	case u.Force && u.New == "":
		return []string{"delete " + u.Name, ""}
	case u.Force:
		return []string{"update " + u.Name, string(u.New), ""}
	case u.New == "" && u.Old == "":
		return []string{"verify " + u.Name, ""}
	case u.New == "":
		return []string{"delete " + u.Name, string(u.Old)}
	case u.Old == "":
		return []string{"create " + u.Name, string(u.New)}
	}
	return []string{"update " + u.Name, string(u.New), string(u.Old)}
}

// UpdateRefs makes all of the updates or none.
func (r *Repo) UpdateRefs(ctx context.Context, updates ...RefUpdate) error {
	if len(updates) == 0 {
		return nil
	}
	// Without the closing "commit", input cut short by a kill changes nothing.
	records, names := []string{"start"}, []string{}
	for _, u := range updates {
		records, names = append(records, u.records()...), append(names, u.Name)
	}
	update := r.git("update-ref", "-m", "belay", "--no-deref", "-z", "--stdin").
		with("core.filesRefLockTimeout", fmt.Sprint(lockPatience.Milliseconds())).input(terminated(append(records, "commit")))
	r.breakStaleLocks(names)
	err := update.do(ctx)
	if err != nil && r.breakStaleLocks(names) {
		err = update.do(ctx)
	}
	if err == nil {
		return nil
	}
	if now, readErr := r.Refs(ctx, names...); readErr == nil {
		for _, u := range updates {
			if !u.Force && now[u.Name] != u.Old {
				return &RefMovedError{Name: u.Name, Want: u.Old, Got: now[u.Name]}
			}
		}
	}
	return err
}

// breakStaleLocks removes the locks that a killed process left on belay's own refs.
func (r *Repo) breakStaleLocks(names []string) (broke bool) {
	for _, name := range names {
		ours := strings.HasPrefix(name, "refs/belay/") || strings.HasPrefix(name, "refs/heads/belay/")
		if !ours || strings.Contains(name, "..") {
			continue
		}
		lock := filepath.Join(r.CommonDir, name+".lock")
		if info, err := os.Lstat(lock); err == nil && time.Since(info.ModTime()).Abs() >= lockPatience && os.Remove(lock) == nil {
			broke = true
		}
	}
	return broke
}

// LatestTag names the nearest tag that a commit contains, or gives ErrNotFound.
func (r *Repo) LatestTag(ctx context.Context, commit Hash) (string, error) {
	name, err := r.git("describe", "--tags", "--abbrev=0", "--always", "--end-of-options", string(commit)).line(ctx)
	if err == nil && IsID(name) {
		return "", fmt.Errorf("a tag before %s: %w", text.Line(string(commit)), ErrNotFound)
	}
	return "refs/tags/" + name, err
}

// MergeBase gives the best common ancestor, or ErrNotFound.
func (r *Repo) MergeBase(ctx context.Context, a, b Hash) (Hash, error) {
	id, err := r.git("merge-base", "--end-of-options", string(a), string(b)).line(ctx)
	if saidNo(err) {
		return "", fmt.Errorf("common ancestor of %s and %s: %w", text.Line(string(a)), text.Line(string(b)), ErrNotFound)
	}
	return Hash(id), err
}

// IsAncestor tells whether b contains a.
func (r *Repo) IsAncestor(ctx context.Context, a, b Hash) (bool, error) {
	err := r.git("merge-base", "--is-ancestor", "--end-of-options", string(a), string(b)).do(ctx)
	if saidNo(err) {
		return false, nil
	}
	return err == nil, err
}

// Lookup is Resolve for a revision that may be absent. It gives its id, or "" if there is no such revision.
func (r *Repo) Lookup(ctx context.Context, ref string) (Hash, error) {
	commit, err := r.Resolve(ctx, ref)
	if errors.Is(err, ErrNotFound) {
		return "", nil
	}
	return commit, err
}
