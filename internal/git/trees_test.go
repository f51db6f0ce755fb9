package git_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"belay/internal/git"
	. "belay/internal/git/gittest"
)

func TestApplyKeepsOnlyTheChosenChanges(t *testing.T) {
	t.Parallel()
	ctx, repo := t.Context(), New(t, `put out/moved; put file; put dir/a; put dir/b; put deep/er/only; put mode; commit
		mkdir in; mv out/moved in; rm -r file dir deep; put 'file/-é x'; put dir; chmod +x mode; ln -s in link`)
	changes := Must(repo.Changes(ctx, "HEAD~", "HEAD"))
	Equal(t, Must(repo.Apply(ctx, "HEAD~", changes)), Must(repo.Resolve(ctx, "HEAD^{tree}")))
	for chosen, want := range map[string]string{
		"":                       "",
		"in/moved":               "+in/moved",
		"deep/er/only,link,mode": "-deep/er/only +link ~mode",
		"file/-é x":              "", // it would displace a file that was not chosen
		"file,file/-é x":         "-file +file/-é x",
		"dir,dir/a":              "-dir/a",
		"dir,dir/a,dir/b":        "+dir -dir/a -dir/b",
	} {
		some := slices.DeleteFunc(slices.Clone(changes), func(c git.Change) bool { return !slices.Contains(strings.Split(chosen, ","), c.Path) })
		tree := Must(repo.Apply(ctx, "HEAD~", some))
		Equal(t, Changes(t, repo, "HEAD~", tree), want)
		Equal(t, git.Hash(Sh(t, repo.Root, `git read-tree `+string(tree)+`; git write-tree`)), tree) // no empty directory is left
	}
	empty := Must(repo.Resolve(ctx, Sh(t, repo.Root, `git mktree </dev/null`)))
	Equal(t, Must(repo.Apply(ctx, "HEAD", Must(repo.Changes(ctx, "HEAD", empty)))), empty)
	Sh(t, repo.Root, `git fsck --strict --no-dangling`)
}

func TestDiffTakesLiteralPathsAndAnyNumber(t *testing.T) {
	t.Parallel()
	ctx, repo := t.Context(), New(t, `commit; put '*' 'star\n'; put other 'other\n'; put d/f 'f\n'; put zero '\0'; put .gitattributes '* binary\n'`)
	paths := []string{"*", "d"}
	for range 2 {
		var patch strings.Builder
		OK(t, repo.Diff(ctx, git.DiffRequest{From: "HEAD~", To: "HEAD", Paths: paths}, &patch))
		Equal(t, strings.Count(patch.String(), "diff --git"), 2)
		Equal(t, strings.Contains(patch.String(), "\n+star\n"), true)
		for i := range 200 {
			paths = append(paths, fmt.Sprint("absent/", i))
		}
	}
	counts := Must(repo.LineCounts(ctx, "HEAD~", "HEAD"))
	Equal(t, counts[0], git.LineCount{Path: "*", Added: 1})
	Equal(t, counts[4], git.LineCount{Path: "zero", Binary: true})
}

func TestMerge(t *testing.T) {
	t.Parallel()
	ctx, repo := t.Context(), New(t, `put f '1\n2\n3\n4\n5\n'; put old/a; put .gitattributes 'f merge=union\n'; commit; git tag base
		side() { git checkout -q base; eval "$2"; commit; git tag $1; }
		side top 'put f "one\n2\n3\n4\n5\n"; mv old new'
		side end 'put f "1\n2\n3\n4\nfive\n"; put old/b b'
		side clash 'put f "uno\n2\n3\n4\n5\n"'`)
	clean := Must(repo.Merge(ctx, "base", "top", "end"))
	Equal(t, len(clean.Conflicts), 0)
	Equal(t, Changes(t, repo, "top", clean.Tree), "~f +old/b")
	Equal(t, string(Must(repo.ReadFile(ctx, string(clean.Tree), "f"))), "one\n2\n3\n4\nfive\n")

	clash := Must(repo.Merge(ctx, "base", "top", "clash"))
	Equal(t, strings.Join(clash.Conflicts, " "), "f")
	Equal(t, strings.HasPrefix(string(Must(repo.ReadFile(ctx, string(clash.Tree), "f"))), "<<<<<<<"), true)

	Equal(t, Must(repo.SameChange(ctx, "base", "end", "top", clean.Tree)), true)
	Equal(t, Must(repo.SameChange(ctx, "base", "end", "base", clean.Tree)), false)
	Equal(t, Must(repo.SameChange(ctx, "base", "end", "end", "end")), false)
}
