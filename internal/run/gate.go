package run

import (
	"cmp"

	"belay/internal/git"
)

// Claim is the signed part of a gate.
type Claim struct {
	Run      string   `json:"run"`
	Step     string   `json:"step"`
	Contract string   `json:"contract"` // the approved digest
	Parent   git.Hash `json:"parent"`
	Commit   git.Hash `json:"commit"`
	Tree     git.Hash `json:"tree"`          // the tree that landed
	Reviewed git.Hash `json:"reviewed_tree"` // differs from Tree only by a clean merge
	Seq      int64    `json:"journal_seq"`   // the journal's head, which covers the gate's evidence
	Hash     string   `json:"journal_hash"`
	// Since is set if the gate covers commits that existed before the run. They are Since..Commit,
	// and were judged as one change. Parent is then Commit's first parent.
	Since git.Hash `json:"since,omitempty"`
}

// From is the commit on which the gated change was made.
func (c Claim) From() git.Hash { return cmp.Or(c.Since, c.Parent) }

// Message is the bytes that a gate's signature covers. It is a stored format.
func (c Claim) Message() []byte { return append([]byte("belay gate v1\n"), mustJSON(c)...) }

// Gate is a step's commit on the run's branch.
type Gate struct {
	Claim
	Signature string `json:"signature"` // an armored SSH signature of Message
}
