package suggest

import "testing"

func TestHint(t *testing.T) {
	for word, want := range map[string]string{
		"scpoe":  `; did you mean "scope"?`,
		"Check":  `; did you mean "checks"?`,
		"ID":     `; did you mean "id"?`,
		"if":     "; the choices are id, scope, checks",
		"colour": "; the choices are id, scope, checks",
	} {
		if got := Hint(word, []string{"id", "scope", "checks"}); got != want {
			t.Errorf("%s: got %q", word, got)
		}
	}
}
