package view

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func TestAStackDoesNotBuryTheError(t *testing.T) {
	output := "at last\r\n\nSyntaxError: no module\n" + strings.Repeat("    at Module.load (loader:1:2)\n\tat a.B.c(B.java:3)\n", 10)
	if got := outputTail(output); !slices.Equal(got, []string{"at last", "SyntaxError: no module"}) {
		t.Errorf("got %q", got)
	}
}

func TestOutputStartsAtGosFirstFailure(t *testing.T) {
	got := outputTail("building\n--- FAIL: TestA (0.00s)\n    a_test.go:1: why\n" + strings.Repeat("    more\n", 20) + "FAIL\n")
	if len(got) != 8 || got[1] != "    a_test.go:1: why" {
		t.Errorf("got %q", got)
	}
}

func TestOutputShowsWhyATestFailed(t *testing.T) {
	const before = "  ● Console\nnot ok 1 - later # TODO\n"
	after := strings.Repeat("error Command failed with exit code 1.\n", 8)
	for sample, reason := range map[string]string{
		"jest":      "bad",
		"vitest":    "Error: Cannot find module './missing'",
		"mocha":     "Error: bad",
		"node-spec": "Error: bad",
		"node-tap":  "error: 'bad'",
		"cargo":     "bad",
	} {
		output, err := os.ReadFile("../testreport/testdata/" + sample + ".txt")
		if err != nil {
			t.Fatal(err)
		}
		got := outputTail(before + string(output) + after)
		if strings.Contains(before, got[0]) || !slices.ContainsFunc(got, func(line string) bool { return strings.TrimSpace(line) == reason }) {
			t.Errorf("%s: want %q in %q", sample, reason, got)
		}
		for _, prefix := range []string{". test:unit: ", "web:test: ", "[web]: ", "[test] "} {
			var mixed strings.Builder
			for line := range strings.Lines(string(output) + after) {
				mixed.WriteString(prefix + line + "docs lint: another task\n")
			}
			if prefixed := outputTail(mixed.String()); !slices.Equal(prefixed, got) {
				t.Errorf("%s after %q: got %q, want %q", sample, prefix, prefixed, got)
			}
		}
	}
}

func TestNoStepIsUnderWayInAStoppedRun(t *testing.T) {
	got := []string{StepState("paused", "checking"), StepState("running", "checking"), StepState("paused", "waiting")}
	if strings.Join(got, " ") != "stopped checking waiting" {
		t.Errorf("got %q", got)
	}
}
