package run

// CommitTerms say how a snapshot is formatted, and its commit made.
type CommitTerms struct{}

// Lines words the terms for approval.
func (t CommitTerms) Lines() []Line { return nil }
