package git_test

import (
	"strings"
	"testing"

	. "belay/internal/git/gittest"
)

// Each case either conflicts, or gives the tree that git merge gives.
func TestMergeAsGitWouldIsRightOrConflicts(t *testing.T) {
	t.Parallel()
	const (
		editTop, editEnd = `put d/e/f 'top\n2\n3\n4\n5\n'`, `put d/e/f '1\n2\n3\n4\nend\n'`
		driver           = `git config merge.own.driver "touch '$PWD/.git/ran'"; `
	)
	for name, c := range map[string]struct{ ours, theirs, conflicts string }{
		"lines apart":                 {editTop, editEnd, ""},
		"a union, set further up":     {`put d/.gitattributes 'f merge=union'; echo a >> d/e/f`, `echo b >> d/e/f`, ""},
		"a union on a renamed file":   {`put n/.gitattributes 'f merge=union'; git mv d/e/f n; echo a >> n/f`, `echo b >> d/e/f`, ""},
		"no merging allowed":          {`put .gitattributes 'f -merge'; ` + editTop, editEnd, "d/e/f"},
		"a driver":                    {driver + `put .gitattributes 'f merge=own'; ` + editTop, editEnd, "d/e/f"},
		"a driver in info/attributes": {driver + `put .git/info/attributes 'f merge=own'; ` + editTop, editEnd, "d/e/f"},
		"a driver by default":         {driver + `git config merge.default own; ` + editTop, editEnd, "d/e/f"},
		"a driver that has no work":   {driver + `put .gitattributes 'f merge=own'`, editEnd, ""},
		"a renamed directory":         {`git mv d/e d/new`, `put d/e/added`, "d/new/added"},
		"one that git would follow":   {`git config merge.directoryRenames true; git mv d/e d/new`, `put d/e/added`, "d/new/added"},
		"one that git would not":      {`git config merge.directoryRenames no; git mv d/e d/new`, `put d/e/added`, ""},
		"a directory split in two":    {`mkdir x y; git mv d/e/f x; git mv d/e/g y`, `put d/e/added`, "d/e"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := New(t, `put d/e/f '1\n2\n3\n4\n5\n'; put d/e/g other`)
			Sh(t, repo.Root, "git tag base; git switch -qc theirs; "+c.theirs+"; commit; git switch -q main; "+c.ours+"; commit; rm -rf .git/ran")
			merged := Must(repo.MergeAsGitWould(t.Context(), "base", "main", "theirs"))
			Equal(t, strings.Join(merged.Conflicts, " "), c.conflicts)
			Sh(t, repo.Root, "test ! -e .git/ran")
			if c.conflicts == "" {
				Equal(t, string(merged.Tree), Sh(t, repo.Root, "git merge --no-edit theirs >/dev/null; git rev-parse HEAD^{tree}"))
			}
		})
	}
}
