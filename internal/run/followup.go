package run

import (
	"slices"

	"belay/internal/git"
	"belay/internal/text"
)

// FollowUpKind is the command that made a run over commits that already exist.
type FollowUpKind string

// The kinds of follow-up. Each is also the id of its run's one step.
const (
	Gating   FollowUpKind = "gate"
	Amending FollowUpKind = "amend"
	Rebasing FollowUpKind = "rebase"
)

// FollowUp describes the existing commits that a run takes over.
//
// The run's base is where the branch leaves its target. Its first step is checked and reviewed
// as the whole change from there, so its receipt relies on no earlier one. The step's scope
// bounds only what a worker adds.
type FollowUp struct {
	Kind     FollowUpKind `json:"kind"`
	Parent   string       `json:"parent,omitempty"`    // the branch's previous run
	BranchAt git.Hash     `json:"branch_at,omitempty"` // where the branch was; "" if it did not exist

	// The existing commits are From..Tip. From is the run's base, except in a rebase.
	From        git.Hash         `json:"from"`
	Tip         git.Hash         `json:"tip"`
	Commits     []ExistingCommit `json:"commits"`               // oldest first
	Uncommitted bool             `json:"uncommitted,omitempty"` // belay made Tip of the user's uncommitted files
	FromDirty   bool             `json:"from_dirty,omitempty"`  // belay made an earlier commit so

	// Start is what is judged, or worked on, first: Tip, or in a rebase its merge onto the base.
	Start     git.Hash `json:"start"`
	StartTree git.Hash `json:"start_tree"`
	Conflicts []string `json:"conflicts,omitempty"` // Start has their markers

	Protected []string `json:"protected,omitempty"` // the protected files that the existing commits change
	Criteria  []string `json:"criteria,omitempty"`  // what the reviewer must judge about those commits
	Holds     []string `json:"holds,omitempty"`     // why a person must approve them
	// UnlistedManifests are the manifests and lock files that agents of earlier runs changed, though no scope listed one.
	UnlistedManifests []string `json:"unlisted_manifests,omitempty"`

	NoWorker   bool     `json:"no_worker,omitempty"`
	FixCommand string   `json:"fix_command,omitempty"` // with no worker, the command that would have one
	Amendments []string `json:"amendments,omitempty"`  // what earlier runs on the branch were asked to amend
	Evidence   string   `json:"evidence,omitempty"`    // such as a log or a comment, redacted
}

// ExistingCommit is a commit that a follow-up did not make.
type ExistingCommit struct {
	ID      git.Hash `json:"id"`
	Subject string   `json:"subject"`
}

// Step is the id of the step that covers the existing commits.
func (f *FollowUp) Step() string { return string(f.Kind) }

// Covers reports whether a step is that one. f may be nil.
func (f *FollowUp) Covers(step string) bool { return f != nil && step == f.Step() }

// WorksFirst reports that there is nothing to judge until a worker has had a turn.
func (f *FollowUp) WorksFirst() bool { return f.Kind == Amending || len(f.Conflicts) > 0 }

// Lines describes the follow-up for approval. f may be nil.
func (f *FollowUp) Lines() []Line {
	if f == nil {
		return nil
	}
	commits := text.Count(len(f.Commits), "commit") + " up to " + f.Tip.Short()
	switch {
	case f.Kind == Rebasing:
		commits += ", made again on the base"
	case f.Uncommitted:
		commits += ", the last of which holds your uncommitted files"
	default:
		commits += ", kept unchanged"
	}
	covers := []string{commits, "the checks and the review judge the whole branch"}
	if f.NoWorker {
		covers = append(covers, "no worker runs, and no file changes")
	}
	if len(f.Protected) > 0 {
		covers = append(covers, "protected files are changed: "+text.List(f.Protected, 10))
	}
	if len(f.Conflicts) > 0 {
		covers = append(covers, "a worker resolves the conflicts in "+text.List(f.Conflicts, 10))
	}
	lines := []Line{{Label: "Covers", Text: covers}}
	if f.Parent != "" {
		lines = slices.Insert(lines, 0, Line{Label: "Follows", Text: []string{"run " + f.Parent}})
	}
	return lines
}
