package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"belay/internal/journal"
	"belay/internal/problem"
	"belay/internal/receipt"
	"belay/internal/run"
	"belay/internal/runstore"
	"belay/internal/sign"
	"belay/internal/text"
)

// readChain folds the events that chain. It fails with Integrity only if the database is damaged.
func (x *examination) readChain(name string) error {
	j, err := x.store.Reader()
	if err != nil {
		return err
	}
	id, err := j.Find(name)
	if err != nil {
		return err
	}
	records, err := j.Read(id, journal.Head{})
	_, broken := errors.AsType[*journal.BrokenError](err)
	if err != nil && !broken {
		return err
	}
	r := run.New(id)
	if err = r.Fold(records); err != nil && problem.KindOf(err) != problem.Integrity {
		return err
	}
	x.r = r
	if broken || err != nil || len(records) == 0 {
		x.cut = new(r.Head())
	}
	return nil
}

// checkSignatures cuts the run down to what can be relied on, and finds the signers that are not trusted.
func (x *examination) checkSignatures(ctx context.Context) error {
	r := x.r
	lastValid, key, err := x.lastValidGate()
	if err != nil {
		return err
	}
	signed := 0 // how many events a signature vouches for
	if lastValid != nil {
		// Its own event is kept only if no unsigned one comes between. Otherwise the step lands again.
		signed = int(lastValid.Seq)
		if signed < len(r.Events) && gateIn(r.Events[signed]) == lastValid {
			signed++
		}
	}
	keys, matches, err := x.receiptSigners(ctx)
	if err != nil {
		return err
	}
	switch {
	case lastValid != r.LastSigned:
		x.truncate(max(1, signed), "rewritten", fmt.Sprintf("the journal was rewritten: it is not the one that the gate of step %q signed", r.LastSigned.Step))
	case !matches:
		x.truncate(max(1, signed), "rewritten", "the journal was rewritten: it is not the one that the receipt signed")
	case x.cut != nil:
		// Work can be kept unsigned, as it is judged again. A judgement cannot.
		keep := len(r.Events)
		if i := slices.IndexFunc(r.Events[signed:], isJudgement); i >= 0 && len(keys) == 0 {
			keep = signed + i
		}
		x.truncate(keep, "chain", fmt.Sprintf("event %d of the journal was changed or is missing", len(r.Events)+1))
	}
	if x.r != r { // another gate may now be the latest
		if _, key, err = x.lastValidGate(); err != nil {
			return err
		}
	}
	if x.r.Finalized == nil {
		keys = nil
	}
	return x.reportUntrusted(append(keys, key))
}

func gateIn(e run.Event) *run.Gate {
	if gated, ok := e.Body.(*run.Gated); ok {
		return &gated.Gate
	}
	return nil
}

func isJudgement(e run.Event) bool {
	switch e.Body.(type) {
	case *run.Checked, *run.Reviewed, *run.Answered, *run.Combined, *run.Passed:
		return true
	}
	return false
}

// lastValidGate finds the latest gate that signs this chain, and its key if that is not trusted.
func (x *examination) lastValidGate() (gate *run.Gate, untrusted string, err error) {
	asOf := *x.r
	for _, event := range slices.Backward(x.r.Events) {
		if asOf.LastSigned = gateIn(event); asOf.LastSigned == nil {
			continue
		}
		err := x.store.VerifyLastGate(&asOf)
		if unknown, ok := errors.AsType[*runstore.UntrustedError](err); ok {
			return asOf.LastSigned, unknown.Key, nil
		}
		if err == nil || problem.KindOf(err) != problem.Integrity {
			return asOf.LastSigned, "", err
		}
	}
	return nil, "", nil
}

// receiptSigners compares a stored receipt with the chain, whoever signed it.
func (x *examination) receiptSigners(ctx context.Context) (keys []string, matches bool, err error) {
	if x.r.Finalized == nil || x.r.Finalized.Receipt == "" {
		return nil, true, nil
	}
	blobs, err := x.repo.ReadObjects(ctx, string(x.r.Finalized.Receipt))
	if err != nil || blobs[0] == nil {
		return nil, true, err
	}
	if stored, err := receipt.Parse(blobs[0]); err == nil && stored.Matches(x.r) {
		return stored.Keys(), true, nil
	}
	return nil, false, nil
}

func (x *examination) reportUntrusted(keys []string) error {
	trusted, err := x.store.Trusted()
	for _, key := range keys {
		if _, ok := trusted.Principal(key); !ok && key != "" && !slices.Contains(x.keys, key) {
			x.keys = append(x.keys, key)
			x.addDifference("signer", "trust the key "+sign.Fingerprint(key), "it was signed by a key that you do not trust, %s", sign.Fingerprint(key))
		}
	}
	return err
}

// truncate keeps only the first n events of the examined run, and records that as a difference.
func (x *examination) truncate(n int, kind, what string) {
	whole := x.r
	x.r = run.New(whole.ID)
	for _, event := range whole.Events[:n] {
		x.r.Apply(event)
	}
	x.r.Live, x.cut = whole.Live, new(x.r.Head())
	repair := "cut the journal back to its first " + text.Count(n, "event") + "; later work is kept under refs, and done again"
	switch n {
	case 0:
		repair = "remove the run from the journal, as none of it verifies; its branch and refs stay"
	case 1:
		repair = "cut the journal back to the plan, which needs approval again; the work is kept under refs"
	}
	if n > 0 && x.r.Finalized == nil && x.refs[x.r.Ref("receipt")] != "" {
		repair += "; the run is then no longer finalized"
	}
	x.addDifference(kind, repair, "%s", what)
}
