package check

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// An excerpt is the output in order, with each gap counted exactly.
func TestExcerptAccountsForEveryByte(t *testing.T) {
	for _, before := range []int{0, 3, 100, 2000} {
		for _, after := range []int{0, 200, 350, 450, 2000} {
			output := strings.Repeat("ok, an earlier test\n", before) + "the reason\n--- FAIL: TestX\n" + strings.Repeat("ok, a later test\n", after)
			e := newExcerpt()
			for piece := range slices.Chunk([]byte(output), 7+before) {
				e.add(piece)
			}
			got, rest := e.String(), output
			for i, part := range strings.Split(got, "[belay: ") {
				if i > 0 {
					var cut int
					_, _ = fmt.Sscan(part, &cut)
					_, part, _ = strings.Cut(part, "\n")
					rest = rest[cut:]
				}
				if part != rest {
					part = strings.TrimSuffix(part, "\n")
				}
				rest = strings.TrimPrefix(rest, part)
			}
			if rest != "" || !strings.Contains(got, "the reason\n--- FAIL") {
				t.Errorf("%d lines before, %d after: %d bytes unaccounted for, or the failure is lost", before, after, len(rest))
			}
		}
	}
}
