package check

import (
	"slices"
	"strings"
	"testing"
)

func TestQuiet(t *testing.T) {
	long := strings.Repeat("x", 3*maxFilteredLine) + " ... ok\n"
	for name, c := range map[string]struct{ output, want string }{
		"go": {
			"=== RUN   TestA\n    a_test.go:1: noise\n--- PASS: TestA (0.00s)\n=== RUN   TestB\n=== RUN   TestB/x\n    a_test.go:2: why\n=== RUN   TestB/y\n" +
				"--- FAIL: TestB (0.00s)\n    --- FAIL: TestB/x (0.00s)\n    --- PASS: TestB/y (0.00s)\nFAIL\nFAIL\tm/a\t0.1s\nPASS\nok  \tm/b\t0.1s\n?   \tm/c\t[no test files]\n",
			"--- FAIL: TestB (0.00s)\n    --- FAIL: TestB/x (0.00s)\n    a_test.go:2: why\nFAIL\nFAIL\tm/a\t0.1s\n",
		},
		"parallel tests": {
			"=== RUN   TestA\n=== PAUSE TestA\n=== CONT  TestA\n    why\n=== CONT  TestB\n    noise\n=== NAME  TestA\n    more\n--- PASS: TestB (0.00s)\n--- FAIL: TestA (0.00s)\n",
			"--- FAIL: TestA (0.00s)\n    why\n    more\n",
		},
		"a test that hangs is named": {"=== RUN   TestA\n--- PASS: TestA (0.00s)\n=== RUN   TestB\n", "=== RUN   TestB\n"},
		"a crash":                    {"=== RUN   TestA\n    last words\npanic: no\n    frame\n", "=== RUN   TestA\n    last words\npanic: no\n    frame\n"},
		"a race beside a pass":       {"=== RUN   TestA\nDATA RACE\n      a.go:1\n--- PASS: TestA (0.00s)\n", "DATA RACE\n      a.go:1\n"},
		"pytest":                     {"a.py::one PASSED [ 50%]\n[gw0] [ 60%] PASSED a.py::two\na.py::three FAILED [100%]\n", "a.py::three FAILED [100%]\n"},
		"javascript":                 {"  ✓ one\na:test: ✔ two\n  × shows ✓ when done\nError: expected it: ✓ x\n", "  × shows ✓ when done\nError: expected it: ✓ x\n"},
		"cargo and TAP":              {"test a ... ok\ntest b ... FAILED\nok 1 - c\nnot ok 2 - d\nok then", "test b ... FAILED\nnot ok 2 - d\nok then"},
		"a long line":                {long + "PASS\n", long},
	} {
		for _, size := range []int{3, 1 << 20} {
			var got strings.Builder
			q := passFilter{sink: func(p []byte) { got.Write(p) }}
			for part := range slices.Chunk([]byte(c.output), size) {
				q.add(part)
			}
			q.end()
			if got.String() != c.want {
				t.Errorf("%s, in parts of %d: got\n%.500s", name, size, got.String())
			}
		}
	}
}

func TestQuietHoldsLittleAndLosesNoFailure(t *testing.T) {
	const logged, times = "    a_test.go:1: a line\n", 100_000
	var got strings.Builder
	q := passFilter{sink: func(p []byte) { got.Write(p) }}
	q.add([]byte("=== RUN   TestA\n" + strings.Repeat(logged, times)))
	if q.heldBytes > maxHeldBytes {
		t.Errorf("it holds %d bytes", q.heldBytes)
	}
	q.add([]byte("--- FAIL: TestA (0.00s)\n"))
	if n := strings.Count(got.String(), logged); n != times {
		t.Errorf("%d lines were passed on", n)
	}
}
