package view

import (
	"slices"
	"testing"
)

func TestWrapKeepsWordsWhole(t *testing.T) {
	for text, want := range map[string][]string{
		"":                            nil,
		"one two three four":          {"one two", "three four"},
		"use --max-ops":               {"use", "--max-ops"},
		"in a/very-long/path-name ok": {"in", "a/very-long/path-name", "ok"},
		"ééééé éééé":                  {"ééééé éééé"},
		"漢字漢字 漢字":                     {"漢字漢字", "漢字"},
		"a\n\n  b\n":                  {"a", "", "  b"},
	} {
		if got := (Style{Wrap: true}).wrap(text, 10); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
