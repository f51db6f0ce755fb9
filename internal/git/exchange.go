package git

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"belay/internal/proc"
	"belay/internal/text"
)

// Exchange is a repository, named by its address, through which belay and runners pass objects.
type Exchange struct {
	repo    *Repo
	address string
}

// Exchange reaches the address with the user's credential helpers or SSH, and never prompts.
func (r *Repo) Exchange(address string) Exchange { return Exchange{r, address} }

func (x Exchange) call(ctx context.Context, args []string, names ...string) call {
	// A transfer over HTTP would otherwise wait for ever on a link that was cut.
	return x.repo.network(ctx, slices.Concat(args, []string{"--", x.address}, names)...).with("http.lowSpeedLimit", "1", "http.lowSpeedTime", "120")
}

// failure does not wrap err, whose text may hold a URL's login.
func (x Exchange) failure(verb string, err error) error {
	if _, ran := proc.ExitCode(err); !ran {
		return err
	}
	return fmt.Errorf("cannot %s %s: %s", verb, withoutLogins(x.address), text.Clip(text.Line(withoutLogins(stderrOf(err))), 600))
}

// Push sends refspecs. Refs that match a pattern among them, and that this repository lacks, are deleted.
func (x Exchange) Push(ctx context.Context, refspecs ...string) error {
	args := []string{"push", "--quiet", "--prune", "--no-follow-tags", "--no-signed", "--recurse-submodules=no"}
	return x.failure("push to", x.call(ctx, args, refspecs...).with("push.negotiate", "false").do(ctx))
}

// Delete removes refs by their full names.
func (x Exchange) Delete(ctx context.Context, refs ...string) error {
	for some := range slices.Chunk(refs, 200) {
		if err := x.failure("delete refs from", x.call(ctx, []string{"push", "--quiet", "--no-signed", "--delete"}, some...).do(ctx)); err != nil {
			return err
		}
	}
	return nil
}

var fetchArgs = []string{"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc", "--no-write-commit-graph"}

// Fetch brings refspecs. Refs that match a pattern among them, and that the exchange lacks, are deleted.
func (x Exchange) Fetch(ctx context.Context, refspecs ...string) error {
	return x.failure("fetch from", x.call(ctx, append(slices.Clip(fetchArgs), "--prune"), refspecs...).with("fetch.pruneTags", "false").do(ctx))
}

// FetchBlob brings the blob that a ref names, and moves no ref of this repository.
func (x Exchange) FetchBlob(ctx context.Context, ref string) error {
	return x.failure("fetch from", x.call(ctx, append(slices.Clip(fetchArgs), "--no-prune"), ref).with("fetch.negotiationAlgorithm", "noop").do(ctx))
}

// List names the refs that match a pattern.
func (x Exchange) List(ctx context.Context, pattern string) (refs []string, err error) {
	out, err := x.call(ctx, []string{"ls-remote", "--refs"}, pattern).line(ctx)
	for line := range strings.Lines(out) {
		if _, name, found := strings.Cut(strings.TrimSpace(line), "\t"); found {
			refs = append(refs, name)
		}
	}
	return refs, x.failure("list the refs of", err)
}

// InitEmpty makes dir a repository with no commits, unless it is one. like is an object id in the format that it is to have, or "".
func InitEmpty(ctx context.Context, dir string, like Hash) (*Repo, error) {
	format := cmp.Or(map[int]string{64: "sha256"}[len(like)], "sha1")
	if err := (call{args: []string{"init", "--quiet", "--template=", "--initial-branch=main", "--object-format=" + format, "--", dir}}).do(ctx); err != nil {
		return nil, err
	}
	repo, err := Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	// A proof makes a commit, which needs an author.
	if err := repo.git("config", "user.name", "belay-runner").do(ctx); err != nil {
		return nil, err
	}
	return repo, repo.git("config", "user.email", "runner@belay.invalid").do(ctx)
}

// BranchesIn gives the local and remote-tracking branches whose commits are in a commit's history.
func (r *Repo) BranchesIn(ctx context.Context, commit Hash) (map[string]string, error) {
	out, err := r.git("for-each-ref", "--format=%(objectname) %(refname)", "--merged="+string(commit), "refs/heads", "refs/remotes").line(ctx)
	branches := map[string]string{}
	for line := range strings.Lines(out) {
		id, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		branches[name] = id
	}
	return branches, err
}

// CollectGarbage packs the repository, and deletes the objects that no ref has led to for the given time.
func (r *Repo) CollectGarbage(ctx context.Context, age time.Duration) error {
	return r.git("gc", "--quiet", fmt.Sprintf("--prune=%d.seconds.ago", int(age.Seconds()))).do(ctx)
}
