package git

import "context"

// ReceiptRef is where the receipt of a commit is published.
func ReceiptRef(commit Hash) string { return "refs/receipts/" + string(commit) }

// FetchReceipt copies a commit's ReceiptRef from a remote's name or a URL, or gives ErrNotFound.
func (r *Repo) FetchReceipt(ctx context.Context, from string, commit Hash) error {
	return r.fetchRef(ctx, from, ReceiptRef(commit), ReceiptRef(commit))
}
