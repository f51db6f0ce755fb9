package text

import "testing"

func TestDiffHeaderPath(t *testing.T) {
	for header, want := range map[string]string{
		"a/main.go b/main.go":             "main.go",
		"a/x b/y.go b/x b/y.go":           "x b/y.go",
		`"a/caf\303\251" "b/caf\303\251"`: "café",
	} {
		if got := DiffHeaderPath(header); got != want {
			t.Errorf("%s: got %q, want %q", header, got, want)
		}
	}
}
