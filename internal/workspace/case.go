package workspace

import (
	"os"
	"slices"
	"strings"

	"belay/internal/git"
	"belay/internal/problem"
	"belay/internal/text"
)

// ignoresCase reports whether the worktree is on a disk where "a" and "A" are one name.
func (w *Worktree) ignoresCase() bool {
	lower, _ := os.Stat(w.Dir)
	upper, err := os.Stat(w.own(strings.ToUpper(treeDir)))
	return err == nil && os.SameFile(lower, upper)
}

// refuseCaseTwins refuses a tree in which two files or directories differ only in letter case.
// Such a disk would keep one spelling, and an edit under the other would land as a new file.
func refuseCaseTwins(entries []git.Entry) error {
	spellings := make(map[string]string, len(entries))
	for _, e := range entries {
		for _, name := range slices.AppendSeq([]string{e.Path}, parents(e.Path)) {
			folded := strings.ToLower(name)
			if other, seen := spellings[folded]; seen && other != name {
				return problem.New(problem.Usage, "the repository has both %s and %s, which this disk cannot tell apart. "+
					"Rename one with git mv, or set XDG_CACHE_HOME to a directory on a case-sensitive disk", text.Line(other), text.Line(name))
			}
			spellings[folded] = name
		}
	}
	return nil
}
