package cleanroom

import "testing"

func TestAddsOnlyNames(t *testing.T) {
	const before = "--index-url https://example.com/simple\nold==1 \\\n  --hash=sha256:1\n"
	for added, want := range map[string]bool{
		"": true, "requests\n": true, "a[b,c] >= 1.2, <2 ; python_version < '3.9'  # why\r\n": true, "# see https://example.com\n": true,
		"a @ https://example.com/a.whl\n": false, "https://example.com/a.whl\n": false, "-f example.com\n": false,
		"a -f example.com\n": false, "a --index-url=x\n": false, "a \\\n-i x\n": false, "# x\r-i x\n": false, "${URL}\n": false,
		"old==1 \\\nnew\n": false,
	} {
		if got := addsOnlyNames(before, before+added); got != want {
			t.Errorf("%q: got %v", added, got)
		}
	}
}
