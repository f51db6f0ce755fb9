package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"belay/internal/problem"
	"belay/internal/proc"
	"belay/internal/text"
)

// These errors come inside a problem.Error that says what to type next. Test for them with errors.Is.
var (
	ErrNoRemote       = errors.New("no remote")
	ErrLoginRefused   = errors.New("the login was refused")
	ErrRemoteMoved    = errors.New("someone else has pushed to the branch")
	ErrReceiptRefused = errors.New("the receipt's ref was refused")
	ErrPushRefused    = errors.New("the push was refused")
	ErrRemoteFailed   = errors.New("the remote cannot be used")
)

// Remote is one of the repository's remotes. Its URLs hold no login, and are safe to show.
type Remote struct{ Name, FetchURL, PushURL string }

// Remote describes the remote of that name, with the user's insteadOf settings applied.
func (r *Repo) Remote(ctx context.Context, name string) (Remote, error) {
	fetch, err := r.git("remote", "get-url", "--", name).line(ctx)
	if code, _ := proc.ExitCode(err); code == 2 {
		return Remote{}, problem.New(problem.Usage, "there is %w called %q", ErrNoRemote, withoutLogins(name)).Then("git remote -v")
	}
	if err != nil {
		return Remote{}, err
	}
	push, err := r.git("remote", "get-url", "--push", "--", name).line(ctx)
	return Remote{Name: name, FetchURL: withoutLogins(fetch), PushURL: withoutLogins(push)}, err
}

// PushRemote is where git would push a branch.
func (r *Repo) PushRemote(ctx context.Context, branch string) (Remote, error) {
	return r.chooseRemote(ctx, "branch."+branch+".pushRemote", "remote.pushDefault", "branch."+branch+".remote")
}

// FetchRemote is where git would fetch a branch from. For someone who pushes to a fork, the
// target branch's FetchRemote is usually the repository that gets the pull request.
func (r *Repo) FetchRemote(ctx context.Context, branch string) (Remote, error) {
	return r.chooseRemote(ctx, "branch."+branch+".remote")
}

// chooseRemote takes the first setting that names a remote, else the only remote, else origin.
func (r *Repo) chooseRemote(ctx context.Context, keys ...string) (Remote, error) {
	for _, key := range keys {
		name, err := r.git("config", "--get", key).line(ctx)
		if err != nil && !saidNo(err) {
			return Remote{}, err
		}
		if name != "" && name != "." { // a dot means that the branch follows a local one
			return r.Remote(ctx, name)
		}
	}
	out, err := r.git("remote").line(ctx)
	switch names := strings.Fields(out); {
	case err != nil:
		return Remote{}, err
	case len(names) == 0:
		return Remote{}, problem.New(problem.Usage, "this repository has %w", ErrNoRemote).Then("git remote add origin URL")
	case len(names) == 1:
		return r.Remote(ctx, names[0])
	case !slices.Contains(names, "origin"):
		return Remote{}, problem.New(problem.Usage, "%w is the default among %s", ErrNoRemote, text.List(names, 5)).Then("git config " + text.Line(keys[0]) + " NAME")
	}
	return r.Remote(ctx, "origin")
}

// RemoteDefaultBranch names a remote's default branch as the last clone or `git remote set-head`
// recorded it, or gives ErrNotFound. It does not use the network.
func (r *Repo) RemoteDefaultBranch(ctx context.Context, remote Remote) (string, error) {
	prefix := "refs/remotes/" + remote.Name + "/"
	ref, err := r.git("symbolic-ref", "--quiet", prefix+"HEAD").line(ctx)
	if saidNo(err) {
		return "", fmt.Errorf("the default branch of %s: %w", remote.Name, ErrNotFound)
	}
	return strings.TrimPrefix(ref, prefix), err
}

// RemoteRefs asks a remote for the ids of the refs with these full names. Absent ones are left out.
func (r *Repo) RemoteRefs(ctx context.Context, remote Remote, names ...string) (map[string]Hash, error) {
	return listRefs(ctx, r.network(ctx, append([]string{"ls-remote", "--refs", "--", remote.Name}, names...)...), remote, names)
}

// PushedRefs is RemoteRefs for the repository that gets the remote's pushes, which may be another.
func (r *Repo) PushedRefs(ctx context.Context, remote Remote, names ...string) (map[string]Hash, error) {
	if remote.PushURL == remote.FetchURL {
		return r.RemoteRefs(ctx, remote, names...)
	}
	url, err := r.git("remote", "get-url", "--push", "--", remote.Name).line(ctx)
	if err != nil {
		return nil, err
	}
	// The URL may hold a login, so it goes by a setting and not on the command line.
	const alias = "belay-push-url"
	list := r.network(ctx, append([]string{"ls-remote", "--refs", "--", alias}, names...)...).with("remote."+alias+".url", url)
	return listRefs(ctx, list, remote, names)
}

func listRefs(ctx context.Context, list call, remote Remote, names []string) (map[string]Hash, error) {
	out, err := list.line(ctx)
	if err != nil {
		return nil, remoteFailure(remote, err)
	}
	refs := map[string]Hash{}
	for line := range strings.SplitSeq(out, "\n") {
		// Git also lists the refs that only end in one of the names.
		if id, name, _ := strings.Cut(line, "\t"); slices.Contains(names, name) {
			refs[name] = Hash(id)
		}
	}
	return refs, nil
}

// FetchBranch updates one remote-tracking branch and gives its commit, or ErrNotFound.
func (r *Repo) FetchBranch(ctx context.Context, remote Remote, branch string) (Hash, error) {
	if err := r.vetBranch(ctx, branch); err != nil {
		return "", err
	}
	tracking := "refs/remotes/" + remote.Name + "/" + branch
	if err := r.fetchRef(ctx, remote.Name, "refs/heads/"+branch, tracking); err != nil {
		return "", err
	}
	return r.Resolve(ctx, tracking)
}

// fetchRef copies one ref from a remote's name or a URL, or gives ErrNotFound.
func (r *Repo) fetchRef(ctx context.Context, from, ref, into string) error {
	err := r.network(ctx, "fetch", "--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head", "--no-recurse-submodules", "--refmap=",
		"--", from, "+"+ref+":"+into).do(ctx)
	if strings.Contains(stderrOf(err), "couldn't find remote ref") {
		return fmt.Errorf("%s has no %s: %w", withoutLogins(from), ref, ErrNotFound)
	}
	return remoteFailure(Remote{Name: withoutLogins(from)}, err)
}

// vetBranch refuses a name that would mean something else in a refspec.
func (r *Repo) vetBranch(ctx context.Context, branch string) error {
	err := r.git("check-ref-format", "refs/heads/"+branch).do(ctx)
	if saidNo(err) {
		return problem.New(problem.Usage, "%q is not a branch's name", branch).Then("git branch")
	}
	return err
}

// PushRequest moves a branch on a remote.
type PushRequest struct {
	Remote  Remote
	Branch  string // its name on the remote, without refs/heads/
	Commit  Hash   // a full id
	Receipt Hash   // the id of the object for refs/receipts/COMMIT, or "" to push none
	// Lease allows the push to discard commits, if the branch is still at this full id.
	// Without it the push only moves the branch forward.
	Lease Hash
	// ReceiptLease allows the push to replace the commit's receipt, if that is still this object.
	ReceiptLease Hash
}

// Push sends the branch and its receipt together. If the remote cannot take both at once, the
// receipt goes first. After ErrReceiptRefused the branch has usually not moved, but a server that
// hides refs/receipts takes it all the same. Repeating a push that succeeded changes nothing, so
// either way the caller can push again without the receipt. The user's pre-push hook does not run.
func (r *Repo) Push(ctx context.Context, request PushRequest) error {
	// An empty source would delete the ref.
	for _, id := range []Hash{request.Commit, request.Receipt, request.Lease, request.ReceiptLease} {
		if !IsID(string(cmp.Or(id, request.Commit))) {
			return errors.New("a push needs full object ids")
		}
	}
	if err := r.vetBranch(ctx, request.Branch); err != nil {
		return err
	}
	if err := r.pushLargeFiles(ctx, request); err != nil {
		return err
	}
	branch := string(request.Commit) + ":refs/heads/" + request.Branch
	if request.Receipt == "" {
		return r.push(ctx, request, branch)
	}
	receipt := string(request.Receipt) + ":" + ReceiptRef(request.Commit)
	err := r.push(ctx, request, branch, receipt)
	if !errors.Is(err, errNotAtomic) {
		return err
	}
	if err := r.push(ctx, request, receipt); err != nil {
		return err
	}
	return r.push(ctx, request, branch)
}

var errNotAtomic = errors.New("the remote has no atomic push")

// pushLargeFiles does the work of Git LFS's pre-push hook, which is off like all the others.
func (r *Repo) pushLargeFiles(ctx context.Context, request PushRequest) error {
	if stored, _ := os.ReadDir(filepath.Join(r.CommonDir, "lfs", "objects")); len(stored) == 0 {
		return nil
	}
	return remoteFailure(request.Remote, r.network(ctx, "lfs", "push", "--", request.Remote.Name, string(request.Commit)).do(ctx))
}

func (r *Repo) push(ctx context.Context, request PushRequest, refspecs ...string) error {
	args := []string{"push", "--porcelain", "--no-follow-tags", "--recurse-submodules=no"}
	if len(refspecs) > 1 {
		args = append(args, "--atomic")
	}
	if request.Lease != "" {
		args = append(args, "--force-with-lease=refs/heads/"+request.Branch+":"+string(request.Lease))
	}
	if request.ReceiptLease != "" {
		args = append(args, "--force-with-lease="+ReceiptRef(request.Commit)+":"+string(request.ReceiptLease))
	}
	out, err := r.network(ctx, slices.Concat(args, []string{"--", request.Remote.Name}, refspecs)...).
		with("remote."+request.Remote.Name+".mirror", "false", "advice.pushUpdateRejected", "false").line(ctx)
	if _, ran := proc.ExitCode(err); !ran {
		return err
	}
	if strings.Contains(stderrOf(err), "does not support --atomic") {
		return errNotAtomic
	}
	return pushFailure(request, out, err)
}

// pushFailure reads git's lines of the form "!<tab>source:ref<tab>[rejected] (reason)".
func pushFailure(request PushRequest, out string, err error) error {
	var branch, receipt string
	for line := range strings.SplitSeq(out, "\n") {
		fields := strings.Split(line, "\t")
		switch {
		case len(fields) != 3 || fields[0] != "!":
		case strings.Contains(fields[1], ":refs/receipts/"):
			receipt = fields[2]
		default:
			branch = fields[2]
		}
	}
	name, stderr := request.Remote.Name, stderrOf(err)
	said := remoteMessage(stderr)
	// In an atomic push, the ref that was not at fault fails for a reason with "atomic" in it.
	// A hook on the server fails both, and then only its own message tells which it objects to.
	branchBlameless := branch == "" || strings.Contains(branch, "atomic")
	switch {
	case branch == "" && receipt == "":
		return remoteFailure(request.Remote, err)
	case containsAny(branch, "(fetch first)", "(non-fast-forward)", "(stale info)", "incorrect old value") || strings.Contains(stderr, " but expected "):
		return problem.New(problem.Blocked, "%w %s on %s", ErrRemoteMoved, request.Branch, name).
			Then(fmt.Sprintf("git fetch %s %s && git log %s..FETCH_HEAD", name, request.Branch, request.Commit.Short()))
	case receipt != "" && !strings.Contains(receipt, "atomic") && (branchBlameless || strings.Contains(said, "refs/receipts/")):
		return problem.New(problem.Blocked, "%w by %s: %s %s", ErrReceiptRefused, name, text.Line(receipt), said).
			Then(fmt.Sprintf("git push %s %s:refs/heads/%s", name, request.Commit.Short(), request.Branch))
	}
	return problem.New(problem.Blocked, "%w by %s: %s %s", ErrPushRefused, name, text.Line(branch), said).
		Then("check the rules for " + request.Branch + " at " + text.Line(request.Remote.PushURL))
}

// network is a call that reaches a remote with the user's credential helpers or SSH, and never
// prompts. SSH would ask on the terminal, so it is told to ask a program that always fails.
func (r *Repo) network(ctx context.Context, args ...string) call {
	c := r.git(args...).setenv("SSH_ASKPASS_REQUIRE=force", "SSH_ASKPASS=false")
	if own, _ := r.git("config", "--get", "core.sshCommand").line(ctx); own == "" && os.Getenv("GIT_SSH") == "" {
		c = c.with("core.sshCommand", "ssh -o BatchMode=yes") // GIT_SSH_COMMAND still comes before this
	}
	return c
}

// remoteFailure does not wrap err, whose text may hold a URL's login.
func remoteFailure(remote Remote, err error) error {
	if _, ran := proc.ExitCode(err); !ran {
		return err
	}
	stderr := stderrOf(err)
	said := text.Clip(text.Line(withoutLogins(stderr)), 600)
	if containsAny(stderr, "Authentication failed", "could not read Username", "could not read Password", "unable to get password",
		"Permission denied (", "Host key verification failed", "returned error: 401", "returned error: 403", "ERROR: Permission to", "not allowed to push") {
		return problem.New(problem.Blocked, "%w by %s: %s", ErrLoginRefused, remote.Name, said).
			Then("git push --dry-run "+remote.Name+" HEAD", "ssh-add")
	}
	return problem.New(problem.Paused, "%w: %s: %s", ErrRemoteFailed, remote.Name, said).Then("git ls-remote " + remote.Name)
}

// remoteMessage is what the server's hooks printed.
func remoteMessage(stderr string) string {
	var said []string
	for line := range strings.Lines(stderr) {
		if rest, ok := strings.CutPrefix(line, "remote:"); ok {
			said = append(said, rest)
		}
	}
	return text.Clip(text.Line(withoutLogins(strings.Join(said, " "))), 600)
}

func stderrOf(err error) string {
	if exit, ok := errors.AsType[*proc.ExitError](err); ok {
		return exit.Stderr
	}
	return ""
}

func containsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}

var urlLogin = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(://)[^/\s]*@`) })

// withoutLogins also removes a user name, since a token can stand in its place.
func withoutLogins(s string) string { return urlLogin().ReplaceAllString(s, "$1") }
