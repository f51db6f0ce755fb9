package git

import (
	"context"
	"strings"
)

// OutgoingCommit is a commit that a push would publish.
type OutgoingCommit struct {
	ID      Hash
	Subject string
}

// Outgoing lists, oldest first, the commits of tip that are not in known, which may be "".
func (r *Repo) Outgoing(ctx context.Context, tip, known Hash) (commits []OutgoingCommit, err error) {
	args := []string{"rev-list", "--reverse", "--topo-order", "--no-commit-header", "--format=%H %s", "--end-of-options", string(tip)}
	if known != "" {
		args = append(args, "^"+string(known))
	}
	out, err := r.git(append(args, "--")...).line(ctx)
	for line := range strings.SplitSeq(out, "\n") {
		if id, subject, _ := strings.Cut(line, " "); IsID(id) {
			commits = append(commits, OutgoingCommit{ID: Hash(id), Subject: subject})
		}
	}
	return commits, err
}
