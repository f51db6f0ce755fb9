package pattern

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Base gives the directory or file that holds all that p allows; "" is the root.
func Base(p string) string {
	if p == "." {
		return ""
	}
	i := strings.IndexAny(p, special)
	if i < 0 {
		return p
	}
	return p[:max(strings.LastIndexByte(p[:i], '/'), 0)]
}

// Overlap reports whether some path may be allowed by both. When in doubt, it may.
func Overlap(a, b string) bool {
	for a != "" && b != "" && a != "." && b != "." {
		var x, y string
		x, a, _ = strings.Cut(a, "/")
		y, b, _ = strings.Cut(b, "/")
		if maySpan(x) || maySpan(y) {
			return true
		}
		if !mayEqual(x, y) {
			return false
		}
	}
	return true
}

// maySpan reports whether a part of a pattern may stand for more or fewer than one name.
func maySpan(part string) bool {
	return strings.Contains(part, "**") || strings.Contains(part, "{") ||
		strings.Contains(part, "[") && !isPlaceholder(part)
}

func mayEqual(x, y string) bool {
	globX, globY := strings.ContainsAny(x, `*?\`), strings.ContainsAny(y, `*?\`)
	switch {
	case x == y || globX && globY:
		return true
	case globX:
		return doublestar.MatchUnvalidated(x, y)
	case globY:
		return doublestar.MatchUnvalidated(y, x)
	}
	return false
}

// Inside reports whether outer allows all that inner does. When in doubt, it does not.
func Inside(inner, outer string) bool {
	if inner == outer || slices.Contains([]string{".", "*", "**", "**/*"}, outer) {
		return true
	}
	if base := Base(inner); base != "" && Allows(outer, base) {
		return true
	}
	// Match inner against outer as if it were a file name. Its * and ? are then ordinary characters,
	// and if outer has no ? or [ only a star can match them, which matches whatever they stand for too.
	parts := strings.Split(inner, "/")
	if inner == "." || slices.ContainsFunc(parts, maySpan) || strings.Contains(inner, `\`) {
		return false
	}
	fixed := !strings.ContainsAny(inner, "*?")
	return (fixed || !strings.ContainsAny(outer, "?[")) && Allows(outer, inner)
}
