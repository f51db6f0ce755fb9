// Package pattern matches repository paths against files, directories and globs.
//
// Whatever names a directory covers all that is under it. Where a pattern can
// be read in two ways, Allows takes the narrower and Restricts the wider.
package pattern

import (
	"errors"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
)

const (
	special  = `*?[{\`
	maxBytes = 4096
	// Matching tries every combination of alternatives.
	maxGroups, maxAlternatives = 4, 32
)

// ErrOutside is Clean's error for a path that leaves the repository.
var ErrOutside = errors.New("is outside the repository; give a path from the repository's root")

// Clean puts a pattern in the canonical form that the other functions expect.
// An error's text is the end of a sentence that starts with the pattern.
func Clean(raw string) (string, error) {
	p := Slashed(strings.TrimSpace(raw))
	switch {
	case p == "":
		return "", errors.New(`is empty; "." is the whole repository`)
	case len(p) > maxBytes:
		return "", errors.New("is longer than 4,096 bytes")
	case !utf8.ValidString(p) || strings.ContainsFunc(p, unicode.IsControl):
		return "", errors.New("holds a character that is not text; match it with ?")
	}
	p = path.Clean(p)
	groups := strings.Count(p, "{") - strings.Count(Narrow(p), `\{`)
	switch {
	case IsAbs(p) || isUnder(p, "..") || isUnder(p, "~"):
		return "", ErrOutside
	case p != strings.TrimSpace(p):
		return "", errors.New("begins or ends with a space; match it with ?")
	case p[0] == '!':
		return "", errors.New("starts with !, but a pattern cannot be negated; a step leaves paths out with forbid")
	case !doublestar.ValidatePattern(p):
		return "", errors.New(`is not a valid glob; close its bracket, or write it as \[ or \{`)
	case groups > maxGroups || groups > 0 && strings.Count(p, ",") > maxAlternatives:
		return "", errors.New("has more than 4 {…} groups or 32 alternatives; list the paths instead")
	}
	return p, nil
}

// Slashed turns Windows separators into slashes. A backslash before a bracket is an escape, and stays.
func Slashed(p string) string {
	b := []byte(p)
	for i, c := range b {
		if c == '\\' && (i+1 == len(b) || !strings.ContainsRune("[]{}", rune(b[i+1]))) {
			b[i] = '/'
		}
	}
	return string(b)
}

// IsAbs reports whether a slashed path is absolute on any system.
func IsAbs(p string) bool {
	return strings.HasPrefix(p, "/") || len(p) > 2 && p[1:3] == ":/"
}

// InGit reports whether a path is, or is inside, a .git directory.
func InGit(p string) bool {
	return strings.Contains("/"+strings.ToLower(p)+"/", "/.git/")
}

// Escape makes a pattern that matches only the given name.
func Escape(name string) string {
	return strings.NewReplacer("[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`, "*", "[*]", "?", "[?]").Replace(name)
}

// Names reports whether p spells out the file, with or without escapes.
func Names(p, file string) bool {
	return p == file || strings.ContainsAny(file, special) && p == Escape(file)
}

// Allows reports whether p covers the file, reading route names such as [id] literally.
func Allows(p, file string) bool {
	if p == "." || isUnder(file, p) {
		return true
	}
	return strings.ContainsAny(p, special) && globMatches(Narrow(p), file)
}

// Restricts reports whether any reading of p covers the file. As in
// .gitignore, a wildcard with no slash applies at every depth.
func Restricts(p, file string) bool {
	return Allows(p, file) || strings.ContainsAny(p, special) && globMatches(AnyDepth(p), file)
}

// AnyDepth spells out that a wildcard with no slash restricts at every depth.
func AnyDepth(p string) string {
	if strings.Contains(p, "*") && !strings.Contains(p, "/") {
		return "**/" + p
	}
	return p
}

// Narrow escapes the names that frameworks write in brackets: [id].tsx, [...slug], {{name}}.
func Narrow(p string) string {
	if !strings.ContainsAny(p, "[{") {
		return p
	}
	parts := strings.Split(p, "/")
	for i, part := range parts {
		if isPlaceholder(part) {
			parts[i] = Escape(part)
		}
	}
	return strings.Join(parts, "/")
}

// isPlaceholder tells a file name such as [id].tsx or {{name}} from a glob such as [a-z] or {a,b}.
func isPlaceholder(part string) bool {
	if strings.ContainsAny(part, `*?,\`) {
		return false
	}
	if strings.Contains(part, "{{") && strings.Count(part, "{") == strings.Count(part, "}") {
		return true
	}
	name, rest, closed := strings.Cut(strings.TrimLeft(part, "["), "]")
	rest = strings.TrimPrefix(rest, "]")
	isClass := len(name) < 2 || name[1] == '-' || slices.Contains([]byte("!^"), name[0])
	return closed && part[0] == '[' && !isClass && (rest == "" || rest[0] == '.')
}

// globMatches reports whether the glob matches the file or a directory above it.
func globMatches(glob, file string) bool {
	for end := len(file); end > 0; end = strings.LastIndexByte(file[:end], '/') {
		if doublestar.MatchUnvalidated(glob, file[:end]) {
			return true
		}
	}
	return false
}

func isUnder(file, dir string) bool {
	rest, ok := strings.CutPrefix(file, dir)
	return ok && (rest == "" || rest[0] == '/')
}

// Unescape undoes Escape.
func Unescape(p string) string {
	return strings.NewReplacer(`\`, "", "[*]", "*", "[?]", "?").Replace(p)
}
