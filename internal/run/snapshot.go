package run

import "belay/internal/git"

// WhyIgnored is why a new source file that git ignores is set aside.
const WhyIgnored = "git ignores it: list its exact path in --scope"

// Snapshot is a worker's tree, cut down to the approved scope.
type Snapshot struct {
	Base     git.Hash `json:"base"`   // the commit that the work started from
	Commit   git.Hash `json:"commit"` // Tree, on Base
	Tree     git.Hash `json:"tree"`
	Whole    git.Hash `json:"whole,omitempty"` // a commit of all that was touched, if anything was set aside
	Files    []File   `json:"files"`
	SetAside []Aside  `json:"set_aside,omitempty"`
	Summary  string   `json:"summary,omitempty"` // the worker's own account

	Report   WorkerReport `json:"report,omitzero"`
	Holds    []string     `json:"holds,omitempty"`    // why a person must approve it
	Criteria []string     `json:"criteria,omitempty"` // what the reviewer must judge, beyond the step's own

	Media []string `json:"media,omitempty"` // pictures, fonts, sounds and films among Files, which no reviewer can read as a diff

	Restarted bool `json:"restarted,omitempty"` // a turn was interrupted, and none of its edits could be found

	Proposed []string `json:"proposed,omitempty"` // protected files that Tree has, and that a person must approve
	Withheld []string `json:"withheld,omitempty"` // manifests whose edits were set aside, by this attempt or an earlier one

	Formatted []string     `json:"formatted,omitempty"` // files that a format command or a hook edited
	Refusal   *CheckResult `json:"refusal,omitempty"`   // the format command or hook that failed because of the change
	Skipped   []string     `json:"skipped,omitempty"`   // why each one that could not pass did not
	Message   string       `json:"message,omitempty"`   // the commit's, if a commit-msg hook passed it
}

// File is a changed path.
type File struct {
	Path    string `json:"path"`
	Change  string `json:"change"` // added, modified or deleted
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
}

// Aside is a path that was touched, and left out.
type Aside struct {
	Path string `json:"path"`
	Why  string `json:"why"`
	Ref  string `json:"ref,omitempty"` // where the edit is kept
}

// Paths lists the changed files.
func (s Snapshot) Paths() []string {
	paths := make([]string, len(s.Files))
	for i, f := range s.Files {
		paths[i] = f.Path
	}
	return paths
}

// AsidePaths lists the paths alone.
func AsidePaths(aside []Aside) []string {
	paths := make([]string, len(aside))
	for i, a := range aside {
		paths[i] = a.Path
	}
	return paths
}

// WorkerReport is what a worker said of its change, beyond the summary.
type WorkerReport struct {
	Title   string   `json:"title,omitempty"` // a commit's subject
	Caveats []string `json:"caveats,omitempty"`
	Replies []string `json:"replies,omitempty"` // to the reviewer's findings, and to a pull request's comments
	// Structured says that the worker ended as it was asked to, so its summary covers the whole change.
	Structured bool `json:"structured,omitempty"`
}
