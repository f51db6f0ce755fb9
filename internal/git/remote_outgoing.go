package git

import (
	"context"
	"strings"
)

// OutgoingCommit is a commit that a push would publish.
type OutgoingCommit struct{ ID, Subject string }

// Outgoing lists, oldest first, the commits of tip that are not in known, which may be "".
func (r *Repo) Outgoing(ctx context.Context, tip, known string) (commits []OutgoingCommit, err error) {
	args := []string{"rev-list", "--reverse", "--topo-order", "--no-commit-header", "--format=%H %s", "--end-of-options", tip}
	if known != "" {
		args = append(args, "^"+known)
	}
	out, err := r.git(append(args, "--")...).line(ctx)
	for line := range strings.SplitSeq(out, "\n") {
		if id, subject, _ := strings.Cut(line, " "); IsID(id) {
			commits = append(commits, OutgoingCommit{ID: id, Subject: subject})
		}
	}
	return commits, err
}
