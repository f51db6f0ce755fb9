package run

import "belay/internal/text"

// HasUncommitted reports that the run's branch includes a commit which belay made of the user's uncommitted files.
func (c Contract) HasUncommitted() bool {
	return len(c.Dirty) > 0 || c.FollowUp != nil && (c.FollowUp.Uncommitted || c.FollowUp.FromDirty)
}

// MergeCommand is what the user types to merge the run's branch by hand.
func (r *Run) MergeCommand() string {
	merge := "git merge " + text.ShellWord(r.Branch)
	if r.Contract.HasUncommitted() {
		// Git refuses to merge over those files, though the branch has them too.
		return "git stash --include-untracked && " + merge
	}
	return merge
}
