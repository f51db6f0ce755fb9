package git_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"belay/internal/git"
	. "belay/internal/git/gittest"
	"belay/internal/proc"
)

// withOrigin gives a repository whose origin is ../origin, and a request to push its HEAD.
func withOrigin(t *testing.T, script string) (*git.Repo, git.PushRequest) {
	repo := New(t, "git init -q --bare -b main ../origin; git remote add origin \"file://$PWD/../origin\"; commit first\n"+script)
	return repo, git.PushRequest{
		Remote: Must(repo.PushRemote(t.Context(), "topic")), Branch: "topic", Commit: Must(repo.Resolve(t.Context(), "HEAD")),
		Receipt: git.Hash(Sh(t, repo.Root, "echo receipt | git hash-object -w --stdin")),
	}
}

func wantRemoteError(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) || !strings.Contains(err.Error(), "\nNext: ") || strings.Contains(err.Error(), "secret") {
		t.Fatalf("got %v, want %v with a next command and no login", err, want)
	}
}

func TestRemoteOfABranch(t *testing.T) {
	t.Parallel()
	ctx, repo := t.Context(), New(t, "")
	_, err := repo.PushRemote(ctx, "main")
	wantRemoteError(t, err, git.ErrNoRemote)
	Sh(t, repo.Root, "git remote add up https://ann:secret@a.test/o/r; git config url.ssh://b.test/.pushInsteadOf https://ann:secret@a.test/")
	up := Must(repo.PushRemote(ctx, "main"))
	Equal(t, up, git.Remote{Name: "up", FetchURL: "https://a.test/o/r", PushURL: "ssh://b.test/o/r"})
	_, err = repo.RemoteDefaultBranch(ctx, up)
	Equal(t, errors.Is(err, git.ErrNotFound), true)

	Sh(t, repo.Root, `git remote add fork git@a.test:ann/r; git config remote.pushDefault fork; git config branch.main.remote up
		git symbolic-ref refs/remotes/up/HEAD refs/remotes/up/release/1`)
	Equal(t, Must(repo.PushRemote(ctx, "main")).Name+" "+Must(repo.FetchRemote(ctx, "main")).Name, "fork up")
	Equal(t, Must(repo.RemoteDefaultBranch(ctx, up)), "release/1")
}

func TestPushDiscardsCommitsOnlyWithTheRightLease(t *testing.T) {
	t.Parallel()
	for _, atomic := range []string{"true", "false"} {
		repo, push := withOrigin(t, "git -C ../origin config receive.advertiseAtomic "+atomic+"; put .git/hooks/pre-push '#!/bin/sh\nexit 1'; chmod +x .git/hooks/pre-push")
		ctx, ours := t.Context(), push.Commit
		_, err := repo.FetchBranch(ctx, push.Remote, "topic")
		Equal(t, errors.Is(err, git.ErrNotFound), true)
		OK(t, repo.Push(ctx, push))
		OK(t, repo.Push(ctx, push))
		refs := Must(repo.RemoteRefs(ctx, push.Remote, "refs/heads/topic", "refs/receipts/"+string(ours)))
		Equal(t, string(refs["refs/heads/topic"])+string(refs["refs/receipts/"+string(ours)]), string(ours)+string(push.Receipt))

		theirs := Sh(t, repo.Root, "cd ../origin; git update-ref refs/heads/topic $(git commit-tree -m theirs -p topic topic^{tree}); git rev-parse topic")
		push.Commit = git.Hash(Sh(t, repo.Root, "commit next; git rev-parse HEAD"))
		wantRemoteError(t, repo.Push(ctx, push), git.ErrRemoteMoved)
		Equal(t, Must(repo.FetchBranch(ctx, push.Remote, "topic")), git.Hash(theirs))
		push.Lease = ours
		wantRemoteError(t, repo.Push(ctx, push), git.ErrRemoteMoved)
		push.Lease = git.Hash(theirs)
		OK(t, repo.Push(ctx, push))
		Equal(t, Must(repo.FetchBranch(ctx, push.Remote, "topic")), push.Commit)

		push.Receipt = git.Hash(Sh(t, repo.Root, "echo another | git hash-object -w --stdin"))
		wantRemoteError(t, repo.Push(ctx, push), git.ErrReceiptRefused)
		push.Commit = ""
		Equal(t, repo.Push(ctx, push) != nil, true)
	}
}

func TestPushTellsWhichRefWasRefused(t *testing.T) {
	t.Parallel()
	hook := func(name, script string) string {
		return "put ../origin/hooks/" + name + " '#!/bin/sh\n" + script + "'; chmod +x ../origin/hooks/" + name
	}
	for script, want := range map[string]error{
		"git -C ../origin config receive.hideRefs refs/receipts":    git.ErrReceiptRefused,
		hook("update", `[ $1 = refs/heads/topic ]`):                 git.ErrReceiptRefused,
		hook("pre-receive", `! grep -o "refs/receipts/.*"`):         git.ErrReceiptRefused,
		hook("pre-receive", `echo the branch is protected; exit 1`): git.ErrPushRefused,
	} {
		repo, push := withOrigin(t, script)
		wantRemoteError(t, repo.Push(t.Context(), push), want)
		if !strings.Contains(script, "hideRefs") {
			Equal(t, len(Must(repo.RemoteRefs(t.Context(), push.Remote, "refs/heads/topic"))), 0)
		}
		push.Receipt = ""
		Equal(t, repo.Push(t.Context(), push) == nil, errors.Is(want, git.ErrReceiptRefused))
	}
}

func TestRefusedLoginNeitherPromptsNorShows(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer server.Close()
	for _, login := range []string{"", "secret@", "ann:secret@"} {
		repo, push := withOrigin(t, "git remote set-url origin "+strings.Replace(server.URL, "//", "//"+login, 1)+"/o/r")
		wantRemoteError(t, repo.Push(t.Context(), push), git.ErrLoginRefused)
		_, err := repo.FetchBranch(t.Context(), push.Remote, "main")
		wantRemoteError(t, err, git.ErrLoginRefused)
	}
}

func TestOwnSSHCommandIsUsedAndMayNotPrompt(t *testing.T) {
	t.Parallel()
	repo, push := withOrigin(t, `git remote set-url origin git@forge.test:o/r; git config core.sshCommand "$PWD/ssh"
		put ssh '#!/bin/sh\necho "Permission denied (publickey). $SSH_ASKPASS_REQUIRE $SSH_ASKPASS" >&2; exit 255'; chmod +x ssh`)
	err := repo.Push(t.Context(), push)
	wantRemoteError(t, err, git.ErrLoginRefused)
	Equal(t, strings.Contains(err.Error(), "force false"), true)
}

func TestPushSendsLargeFiles(t *testing.T) {
	t.Parallel()
	if _, err := proc.LookPath("git-lfs"); err != nil {
		t.Skip("Git LFS is not installed")
	}
	repo, push := withOrigin(t, "git lfs install --local >/dev/null; git lfs track big >/dev/null; put big")
	OK(t, repo.Push(t.Context(), push))
	Equal(t, Sh(t, repo.Root, "cat ../origin/lfs/objects/*/*/*"), "x")
}
