package run

import "belay/internal/git"

// ReceiptRenewed replaces a finalized run's receipt with one that also has the checks of a later merge.
type ReceiptRenewed struct {
	Receipt git.Hash `json:"receipt"` // the blob of the signed envelope
}

func init() { register(&ReceiptRenewed{}) }

// Kind implements Body.
func (*ReceiptRenewed) Kind() string { return "receipt_renewed" }

// Words implements Worded.
func (*ReceiptRenewed) Words() (who, text string) {
	return "", "the receipt was signed again, with the checks of the merge"
}

func (b *ReceiptRenewed) apply(r *Run, _ Event) {
	if r.Finalized != nil {
		r.Finalized = &Finalized{By: r.Finalized.By, Receipt: b.Receipt}
	}
}
