package run

// Claim is the signed part of a gate.
type Claim struct {
	Run      string `json:"run"`
	Step     string `json:"step"`
	Contract string `json:"contract"` // the approved digest
	Parent   string `json:"parent"`
	Commit   string `json:"commit"`
	Tree     string `json:"tree"`          // the tree that landed
	Reviewed string `json:"reviewed_tree"` // differs from Tree only by a clean merge
	Seq      int64  `json:"journal_seq"`   // the journal's head, which covers the gate's evidence
	Hash     string `json:"journal_hash"`
}

// Message is the bytes that a gate's signature covers. It is a stored format.
func (c Claim) Message() []byte { return append([]byte("belay gate v1\n"), mustJSON(c)...) }

// Gate is a step's commit on the run's branch.
type Gate struct {
	Claim
	Signature string `json:"signature"` // an armored SSH signature of Message
}
