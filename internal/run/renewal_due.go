package run

import "slices"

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
