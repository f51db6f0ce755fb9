package git

import (
	"context"
	"fmt"
	"strings"
)

// ReceiptRef is where the receipt of a commit is published.
func ReceiptRef(commit Hash) string { return "refs/receipts/" + string(commit) }

// FetchReceipt copies a commit's ReceiptRef from a remote's name or a URL, or gives ErrNotFound.
func (r *Repo) FetchReceipt(ctx context.Context, from string, commit Hash) error {
	ref, shown := ReceiptRef(commit), withoutLogins(from)
	err := r.network(ctx, "fetch", "--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head", "--no-recurse-submodules", "--refmap=",
		"--", from, "+"+ref+":"+ref).do(ctx)
	if strings.Contains(stderrOf(err), "couldn't find remote ref") {
		return fmt.Errorf("%s has no %s: %w", shown, ref, ErrNotFound)
	}
	return remoteFailure(Remote{Name: shown, FetchURL: shown}, err)
}
