package mcp

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestPagesJoinUp(t *testing.T) {
	for _, document := range []string{"", "short", strings.Repeat("x", maxTextBytes), strings.Repeat("a語😀", maxTextBytes)} {
		var joined strings.Builder
		for offset, more := int64(0), true; more; more = offset > 0 {
			page, err := pageOfText(offset, document)
			if err != nil || len(page.text) > maxTextBytes || !utf8.ValidString(page.text) {
				t.Fatalf("the page at %d has %d bytes: %v", offset, len(page.text), err)
			}
			joined.WriteString(page.text)
			offset = page.Next
		}
		if joined.String() != document {
			t.Errorf("%d bytes became %d", len(document), joined.Len())
		}
	}
	for offset, want := range map[int64]string{-2: "ef", -100: "abcdef", 6: ""} {
		if page, err := pageOfText(offset, "abcdef"); err != nil || page.text != want {
			t.Errorf("offset %d gives %q, %v", offset, page.text, err)
		}
	}
	if _, err := pageOfText(7, "abcdef"); err == nil {
		t.Error("an offset past the end is accepted")
	}
}

func TestTerminalKeepsPathsWhole(t *testing.T) {
	program := []string{`/a b/"$(x)/belay`, "watch", "id"}
	for _, test := range []struct{ system, variable, want string }{
		{"linux", "DISPLAY", "x-terminal-emulator"}, {"darwin", "", "osascript"}, {"darwin", "TMUX", "tmux"}, {"windows", "", "wt"},
	} {
		args, _ := terminal(test.system, func(name string) string { return map[string]string{test.variable: "set"}[name] }, "/repo", program)
		if args[0] != test.want || !slices.Equal(args[len(args)-3:], program) {
			t.Errorf("%s with %s: %q", test.system, test.variable, args)
		}
	}
}
