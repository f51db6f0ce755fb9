package inspect

import (
	"context"
	"errors"
	"maps"
	"slices"

	"belay/internal/git"
	"belay/internal/problem"
	"belay/internal/receipt"
	"belay/internal/run"
	"belay/internal/text"
)

// FindReceipt gives the receipt of a revision: the one that is published for it, or else that of a run in
// this repository which ended at it or was merged as it. If fetch names a remote or a URL, it first asks there.
func (in *Inspector) FindReceipt(ctx context.Context, rev, fetch string) (*receipt.Receipt, error) {
	commit, err := receipt.ResolveCommit(ctx, in.Repo, rev)
	if err != nil {
		return nil, err
	}
	ref := git.ReceiptRef(commit)
	if fetch != "" {
		if err := in.Repo.FetchReceipt(ctx, fetch, commit); errors.Is(err, git.ErrNotFound) {
			return nil, problem.New(problem.Integrity, "commit %s has no receipt: %w", commit.Short(), err).Then("its author publishes one with: belay pr")
		} else if err != nil {
			return nil, err
		}
	}
	published, err := in.Repo.ReadObjects(ctx, ref)
	if err != nil {
		return nil, err
	}
	if published[0] != nil {
		return receipt.Parse(published[0])
	}
	if own, err := in.ownReceipt(ctx, commit); own != nil || err != nil {
		return own, err
	}
	remote := "origin"
	if usual, err := in.Repo.FetchRemote(ctx, ""); err == nil {
		remote = usual.Name
	}
	return nil, problem.New(problem.Integrity, "this clone has no receipt for commit %s", commit.Short()).
		Then("run the same command with --fetch " + text.ShellWord(remote))
}

// ownReceipt gives the newest receipt of this repository's runs that is about a commit, or nil.
func (in *Inspector) ownReceipt(ctx context.Context, commit git.Hash) (*receipt.Receipt, error) {
	refs, err := in.Repo.Refs(ctx, run.Ref("*", "receipt"))
	if err != nil {
		return nil, err
	}
	const batch = 32 // receipts in memory at once
	var all []*receipt.Receipt
	for names := range slices.Chunk(slices.Collect(maps.Keys(refs)), batch) {
		blobs, err := in.Repo.ReadObjects(ctx, names...)
		if err != nil {
			return nil, err
		}
		for _, blob := range blobs {
			r, err := receipt.Parse(blob)
			if err != nil {
				continue // It is not known to be about this commit, and belay explain reports it.
			}
			if r.Code().Commit == commit {
				all = append(all, r)
			} else if merged := in.mergeOf(ctx, r); merged != nil && merged.To == commit {
				all = append(all, r)
			}
		}
	}
	if len(all) == 0 {
		return nil, nil
	}
	return slices.MaxFunc(all, func(a, b *receipt.Receipt) int { return a.Predicate.Ended.Compare(b.Predicate.Ended) }), nil
}

// mergeOf gives the merge of a receipt's run, or nil. One that came after the signature is only in the journal
// of the repository that made it, where it is the verifier's own evidence, as the result of --rerun would be.
func (in *Inspector) mergeOf(ctx context.Context, r *receipt.Receipt) *run.Merged {
	if r.Predicate.Merged != nil {
		return r.Predicate.Merged
	}
	own, err := in.Store.Load(ctx, r.Predicate.Run)
	if err != nil || !r.Matches(own) {
		return nil
	}
	return own.Merged
}
