package run

import (
	"slices"

	"belay/internal/git"
)

// ReceiptRenewed replaces a finalized run's receipt with one that also has the checks of a later merge.
type ReceiptRenewed struct {
	Receipt git.Hash `json:"receipt"` // the blob of the signed envelope
}

func init() { register(&ReceiptRenewed{}) }

// Kind implements Body.
func (*ReceiptRenewed) Kind() string { return "receipt_renewed" }

// Describe implements Describer.
func (*ReceiptRenewed) Describe() (who, text string) {
	return "", "the receipt was signed again, with the checks of the merge"
}

func (b *ReceiptRenewed) apply(r *Run, _ Event) {
	if r.Finalized != nil {
		r.Finalized = &Finalized{By: r.Finalized.By, Receipt: b.Receipt}
	}
}

// AwaitsRenewal tells whether a merge has run checks since the receipt was signed, so that the receipt lacks them.
func (r *Run) AwaitsRenewal() bool {
	for _, e := range slices.Backward(r.Events) {
		switch b := e.Body.(type) {
		case *Finalized, *ReceiptRenewed:
			return false
		case *Merged:
			return r.Finalized != nil && len(b.Results) > 0
		}
	}
	return false
}
