package cli

import (
	"bufio"
	"io"
	"strings"
	"testing"
)

func TestAskForCheck(t *testing.T) {
	for _, c := range []struct {
		suggested, typed, want string
		accepted               bool
	}{
		{"make", "\n", "make", true},
		{"make", "y\n", "make", true},
		{"make", "Yes\n", "make", true},
		{"make", "npm test\n", "npm test", false},
		{"make", "n\nnpm test\n", "npm test", false},
		{"make", "no\n", "", false},
		{"", "y\n", "", false},
		{"", "n\n", "", false},
		{"", "yarn test\n", "yarn test", false},
	} {
		a := &app{errOut: io.Discard, in: bufio.NewReader(strings.NewReader(c.typed))}
		checks, accepted, err := a.askForCheck(t.Context(), strings.Fields(c.suggested))
		if got := strings.Join(checks, ", "); got != c.want || accepted != c.accepted || err != nil {
			t.Errorf("with %q suggested, %q gave %q, %v, %v", c.suggested, c.typed, got, accepted, err)
		}
	}
}
