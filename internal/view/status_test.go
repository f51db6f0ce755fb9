package view

import (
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

func TestNoStepIsUnderWayInAStoppedRun(t *testing.T) {
	got := []string{StepState("paused", "checking"), StepState("running", "checking"), StepState("paused", "waiting")}
	if strings.Join(got, " ") != "stopped checking waiting" {
		t.Errorf("got %q", got)
	}
}
