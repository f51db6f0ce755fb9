package testreport

import "testing"

func TestFromFirstFailureKeepsTheReason(t *testing.T) {
	for output, want := range map[string]string{
		"started\n    a_test.go:9: why\n--- FAIL: TestA (0.00s)\nFAIL\n":          "    a_test.go:9: why\n--- FAIL: TestA (0.00s)\nFAIL\n",
		"    a_test.go:1: noise\n--- FAIL: TestA (0.00s)\n    a_test.go:9: why\n": "--- FAIL: TestA (0.00s)\n    a_test.go:9: why\n",
		"a: not ok 1 - adds\nb: noise\na:   why\n":                                "not ok 1 - adds\n  why\n",
		"warn: not ok 503, retrying\nwarn: again\nAssertionError: why\n":          "",
		"warn: not ok 503\nAssertionError: why\n":                                 "",
	} {
		if got, found := FromFirstFailure(output); got != want || found != (want != "") {
			t.Errorf("%q gives %q", output, got)
		}
	}
}
