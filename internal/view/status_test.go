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
