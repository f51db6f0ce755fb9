package prompt

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func filePatch(name, body string) string { return "diff --git a/" + name + " b/" + name + "\n" + body }

func quote(patch string) (string, []string) {
	var d DiffShares
	for part := range slices.Chunk([]byte(patch), 1000) { // Writes do not end where lines do.
		_, _ = d.Write(part)
	}
	return d.Quote()
}

func TestEachFileGetsItsShare(t *testing.T) {
	large, small := strings.Repeat("+generated\n", 100_000), filePatch("z z.go", "+diff --git a/x b/x\n")
	if got, unshown := quote(small); got != small || unshown != nil {
		t.Errorf("a small patch became %q, without %q", got, unshown)
	}
	got, unshown := quote(filePatch("a", large) + filePatch("b", large) + filePatch("min.js", "+"+strings.Repeat("x", 1<<20)+"\n") +
		"diff --git \"a/\\303\\251.png\" \"b/\\303\\251.png\"\nBinary files differ\n" + small)
	says(t, got, "a/a", "belay cut", "a/b", "belay cut", "a/min.js", "belay cut", small)
	if !slices.Equal(unshown, []string{"a", "b", "min.js", "é.png"}) {
		t.Errorf("unshown: %q", unshown)
	}
	if at := strings.Index(got, "a/b"); len(got) > MaxDiff+500 || at < MaxDiff*45/100 || at > MaxDiff*55/100 {
		t.Errorf("the second file starts at %d of %d", at, len(got))
	}
}

func TestFilesThatDoNotFitAreNamed(t *testing.T) {
	var patch strings.Builder
	for i := range 5000 {
		patch.WriteString(filePatch(fmt.Sprint("f", i), strings.Repeat("+line\n", 150)))
	}
	got, unshown := quote(patch.String())
	if whole := strings.Count(got, "diff --git") - strings.Count(got, "belay cut"); len(got) > MaxDiff+500 || whole < 200 || whole+len(unshown) != 5000 {
		t.Errorf("%d bytes show %d files whole, and %d are named", len(got), whole, len(unshown))
	}
}
