package inspect

import (
	"bytes"
	"context"
	"sync"

	"belay/internal/config"
	"belay/internal/install"
	"belay/internal/problem"
	"belay/internal/receipt"
	"belay/internal/redact"
	"belay/internal/run"
	"belay/internal/runstore"
	"belay/internal/sign"
)

// Receipt writes a run's signed receipt in a format or, if it has none, a
// preview. It fails closed if a log or the stored receipt was changed.
func (in *Inspector) Receipt(ctx context.Context, r *run.Run, format receipt.Format) ([]byte, error) {
	err := in.Store.VerifyLogs(r)
	if err != nil {
		return nil, err
	}
	// A stored receipt is already redacted, and making a redactor searches the whole checkout.
	redactor := sync.OnceValue(func() *redact.Redactor { return in.Redactor(r) })
	var found *receipt.Receipt
	if r.Finalized != nil && r.Finalized.Receipt != "" {
		found, err = in.StoredReceipt(ctx, r)
	} else {
		found, err = receipt.Unsigned(receipt.Build(r, redactor(), install.Version, ""))
	}
	if err != nil {
		return nil, err
	}
	var patch receipt.Patch
	if format == receipt.HTML {
		if patch, err = found.Patch(ctx, in.Repo, redactor()); err != nil {
			return nil, err
		}
	}
	return found.Render(format, patch)
}

// StoredReceipt reads the receipt of a run that was finalized with gates, and
// checks it against its ref, the journal and the trusted keys.
func (in *Inspector) StoredReceipt(ctx context.Context, r *run.Run) (*receipt.Receipt, error) {
	ref, blob := r.Ref("receipt"), r.Finalized.Receipt
	objects, err := in.Repo.ReadObjects(ctx, string(blob), ref)
	switch {
	case err != nil:
		return nil, err
	case objects[0] == nil:
		return nil, problem.New(problem.Integrity, "run %s does not verify: its receipt is gone from this repository. Fetch %s from a copy that has it", r.ID, ref)
	}
	signers, err := in.Store.Trusted()
	if err != nil {
		return nil, err
	}
	if !bytes.Equal(objects[0], objects[1]) && !isUnrecordedRenewal(r, objects[1], signers) {
		return nil, problem.New(problem.Integrity, "run %s does not verify: %s is not the receipt that the journal names", r.ID, ref).
			Then("git update-ref " + ref + " " + string(blob))
	}
	stored, err := receipt.Parse(objects[0])
	if err == nil {
		err = stored.Covers(r, signers)
	}
	if err != nil {
		return nil, runstore.FailClosed(r.ID, err)
	}
	return stored, nil
}

// isUnrecordedRenewal tells whether a receipt was left by a process that died between storing a renewal and journaling it.
func isUnrecordedRenewal(r *run.Run, envelope []byte, signers sign.Signers) bool {
	renewed, err := receipt.Parse(envelope)
	return err == nil && r.AwaitsRenewal() && renewed.Predicate.Merged != nil && renewed.Covers(r, signers) == nil
}

// PublicKey is the public half of the signing key.
type PublicKey struct {
	Key         string `json:"public_key"`
	Fingerprint string `json:"fingerprint"`
	Line        string `json:"allowed_signer"` // for an allowed_signers file
}

// Key describes the signing key as principal's, and makes it at first use. It needs no repository.
func Key(principal string) (PublicKey, error) {
	settings, err := config.Load(config.Repo{})
	if err != nil {
		return PublicKey{}, err
	}
	dirs, err := config.Dirs()
	if err != nil {
		return PublicKey{}, err
	}
	signer, err := sign.Load(dirs.Config, settings.SigningKey)
	if err != nil {
		return PublicKey{}, err
	}
	return PublicKey{signer.PublicKey(), sign.Fingerprint(signer.PublicKey()), signer.AllowedLine(principal)}, nil
}
