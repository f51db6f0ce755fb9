package redact

import (
	"slices"
	"strings"
)

const digits = "0123456789"

func isDigit(c byte) bool   { return '0' <= c && c <= '9' }
func isUpper(c byte) bool   { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool   { return 'a' <= c && c <= 'z' }
func isAlnum(c byte) bool   { return isLower(c) || isUpper(c) || isDigit(c) }
func isWord(c byte) bool    { return isAlnum(c) || c == '_' || c == '-' }
func isBase64(c byte) bool  { return isAlnum(c) || c == '+' || c == '/' || c == '=' }
func isValue(c byte) bool   { return isWord(c) || c == '+' || c == '/' || c == '.' }
func isPadding(c byte) bool { return c == '=' }
func isSpacing(c byte) bool { return c == ' ' || c == '\t' || c == '"' || c == '\'' || c == '\\' }

// skip gives the index of the first byte from i on that is not of a class.
func skip(s string, i int, class func(byte) bool) int {
	for i < len(s) && class(s[i]) {
		i++
	}
	return i
}

// startsWord reports whether a word starts at i. A colour code or an escape such as \n ends the one before.
func startsWord(s string, i int) bool {
	if i == 0 || !isWord(s[i-1]) || i > 1 && s[i-2] == '\\' {
		return true
	}
	if s[i-1] == '-' {
		return i == 1 || !isWord(s[i-2]) // a removed line of a diff, or a list item
	}
	return s[i-1] == 'm' && strings.HasSuffix(strings.TrimRight(s[max(0, i-24):i-1], digits+";"), "\x1b[")
}

// looksRandom tells random characters from words, names and version numbers, by
// how often letters, capitals and digits take turns.
func looksRandom(s string) bool {
	var turns, letters int
	for i := 1; i < len(s); i++ {
		a, b := s[i-1], s[i]
		if !isAlnum(a) || !isAlnum(b) {
			continue
		}
		letters++
		if isDigit(a) != isDigit(b) {
			turns += 2
		} else if isLower(a) && isUpper(b) {
			turns++
		}
	}
	return letters >= 10 && turns >= 5 && turns*4 >= letters
}

// isSample reports whether a value says that it is made up.
func isSample(value string) bool {
	value = strings.ToLower(value)
	return slices.ContainsFunc([]string{"example", "sample", "dummy", "fake", "placeholder", "changeme", "xxxxx", "your_", "your-"},
		func(word string) bool { return strings.Contains(value, word) })
}
