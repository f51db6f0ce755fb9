package git_test

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"belay/internal/git"
	. "belay/internal/git/gittest"
	"belay/internal/problem"
)

func TestMain(m *testing.M) {
	Isolate()
	os.Exit(m.Run())
}

func refused(t *testing.T, err error, kind problem.Kind, says string) {
	t.Helper()
	if err == nil || problem.KindOf(err) != kind || !strings.Contains(err.Error(), says) {
		t.Errorf("got %v, want an error of kind %d with %q", err, kind, says)
	}
}

func second[T any](_ T, err error) error { return err }

func TestOpen(t *testing.T) {
	repo := New(t, `put 'a b/é/f'`)
	sub := At(t, filepath.Join(repo.Root, "a b/é"))
	Equal(t, sub.Root+" "+sub.Prefix, repo.Root+" a b/é/")
	Equal(t, Must(sub.Head(t.Context())).Branch, "refs/heads/main")

	linked := At(t, Sh(t, repo.Root, `git worktree add -q --detach ../linked; cd ../linked; put HEAD; commit; pwd`))
	Equal(t, linked.CommonDir, repo.CommonDir)
	head := Must(linked.Head(t.Context()))
	Equal(t, string(head.Commit)+"\n"+string(head.Tree)+head.Branch, Sh(t, linked.Root, `git rev-parse HEAD HEAD^{tree}`))
}

func TestUnusableRepositoriesSayWhatToDo(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	t.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(dir))
	refused(t, second(git.Open(ctx, dir)), problem.Usage, "git init")
	Sh(t, dir, `git init -q new; git init -q --bare bare`)
	refused(t, second(git.Open(ctx, filepath.Join(dir, "bare"))), problem.Usage, "not a checkout")
	refused(t, second(At(t, filepath.Join(dir, "new")).Head(ctx)), problem.Usage, "no commits yet")

	repo := New(t, `git config user.useConfigOnly true`)
	OK(t, repo.Identity(ctx))
	for _, name := range []string{"GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL"} {
		t.Setenv(name, "")
		OK(t, os.Unsetenv(name))
	}
	refused(t, repo.Identity(ctx), problem.Usage, "user.email")
	refused(t, second(repo.Commit(ctx, "HEAD", "m")), problem.Usage, "user.email")

	t.Setenv("PATH", dir)
	refused(t, second(git.Open(ctx, dir)), problem.Broken, "not on PATH")
}

func TestResultsDoNotDependOnTheUsersSettings(t *testing.T) {
	repo := New(t, `put é 'a\n\nb\n'; put old same; commit; put é 'a\n\nc\n'; mv old new`)
	look := func() string {
		repo := At(t, repo.Root)
		var patch strings.Builder
		OK(t, repo.Diff(t.Context(), git.DiffRequest{From: "HEAD~", To: "HEAD"}, &patch))
		commit := Must(repo.Commit(t.Context(), "HEAD", "# é\n", "HEAD"))
		OK(t, repo.UpdateRefs(t.Context(), git.RefUpdate{Name: "refs/belay/x", New: commit, Force: true}))
		_, message, _ := strings.Cut(string(Must(repo.ReadObjects(t.Context(), string(commit)))[0]), "\n\n")
		return patch.String() + message + Changes(t, repo, "HEAD~", "HEAD") + strings.Join(Must(repo.Dirty(t.Context())), " ")
	}
	Sh(t, repo.Root, `put .gitattributes '* -diff'; put stray/a`)
	want := look()
	Equal(t, strings.Contains(want, "-b\n+c\n# é\n+new -old ~é.gitattributes stray/a"), true)
	Sh(t, repo.Root, `git replace HEAD~ HEAD; put .git/hooks/reference-transaction '#!/bin/sh\nexit 1'; chmod +x .git/hooks/*
		for s in color.ui=always diff.noprefix=true diff.renames=true diff.external=false diff.context=0 diff.suppressBlankEmpty=true \
			core.abbrev=20 commit.gpgSign=true i18n.commitEncoding=latin1 status.showUntrackedFiles=no status.branch=true
		do git config ${s%=*} ${s#*=}; done`)
	for _, name := range []string{"GIT_DIR", "GIT_INDEX_FILE", "GIT_NAMESPACE", "GIT_CONFIG_PARAMETERS", "GIT_AUTHOR_DATE", "GIT_DIFF_OPTS"} {
		t.Setenv(name, "-u0")
	}
	Equal(t, look(), want)
}

func TestManyReadsGiveWhatSingleOnesDo(t *testing.T) {
	ctx, repo := t.Context(), New(t, `put empty ''; seq 100000 > large`)
	many, stop, err := repo.ForManyReads(ctx)
	OK(t, err)
	// The long list is more than a pipe holds, in both directions.
	long := slices.Repeat([]string{"HEAD", "HEAD:no\nsuch", "HEAD:empty"}, 5000)
	for _, names := range [][]string{{"HEAD:large"}, long, {"HEAD:" + strings.Repeat("absent", 50)}, {"HEAD^{tree}"}} {
		Equal(t, reflect.DeepEqual(Must(many.ReadObjects(ctx, names...)), Must(repo.ReadObjects(ctx, names...))), true)
	}
	Equal(t, len(Must(many.ReadFile(ctx, "HEAD", "large"))), 588895)
	stop()
	Equal(t, second(many.ReadObjects(ctx, "HEAD")) != nil, true)
}

func TestReadingObjects(t *testing.T) {
	ctx, repo := t.Context(), New(t, `put 'a b/-c' 'x\r\n'; put empty ''; ln -s empty link`)
	Equal(t, string(Must(repo.ReadFile(ctx, "HEAD", "a b/-c"))), "x\r\n")
	for _, name := range []string{"absent", "a b", "line\nbreak", "nul\x00"} {
		Equal(t, errors.Is(second(repo.ReadFile(ctx, "HEAD", name)), git.ErrNotFound), true)
	}
	found := Must(repo.ReadObjects(ctx, "HEAD:no\nsuch", "HEAD:empty", string(Must(repo.WriteBlob(ctx, []byte("\r\n\x00"))))))
	Equal(t, found[0] == nil && found[1] != nil && string(found[2]) == "\r\n\x00", true)
	files := Must(repo.Files(ctx, "HEAD"))
	Equal(t, files[0].Path+" "+files[2].Mode, "a b/-c "+git.ModeSymlink)
	for _, rev := range []string{"absent", "--all", "^HEAD", "HEAD..HEAD", strings.Repeat("1", 40)} {
		Equal(t, errors.Is(second(repo.Resolve(ctx, rev)), git.ErrNotFound), true)
	}
}
