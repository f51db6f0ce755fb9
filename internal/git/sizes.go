package git

import (
	"context"
	"strconv"
	"strings"
)

// Sizes gives the size in bytes of each object, by its id. One that is missing is left out.
func (r *Repo) Sizes(ctx context.Context, ids ...string) (map[string]int64, error) {
	out, err := r.git("cat-file", "--batch-check=%(objectname) %(objectsize)", "--buffer", "-z").input(terminated(ids)).run(ctx)
	sizes := map[string]int64{}
	for line := range strings.Lines(string(out)) {
		id, size, _ := strings.Cut(strings.TrimSpace(line), " ")
		if n, err := strconv.ParseInt(size, 10, 64); err == nil {
			sizes[id] = n
		}
	}
	return sizes, err
}
