// Package suggest finds the word that a person probably meant.
package suggest

import (
	"fmt"
	"strings"
)

// longest bounds the quadratic comparison; no key or id is longer.
const longest = 80

// Closest gives the known word nearest to word, or "" if none is near.
func Closest(word string, known []string) string {
	if len(word) > longest {
		return ""
	}
	best, least := "", min(len(word)/3, 2)+1
	for _, candidate := range known {
		if len(candidate) > longest {
			continue
		}
		if d := distance(strings.ToLower(word), strings.ToLower(candidate)); d < least {
			best, least = candidate, d
		}
	}
	return best
}

// Hint ends a message about an unknown word: with the nearest known word if
// there is one, and otherwise with all of them if they are few.
func Hint(word string, known []string) string {
	if near := Closest(word, known); near != "" {
		return fmt.Sprintf("; did you mean %q?", near)
	}
	if len(known) == 0 || len(known) > 16 {
		return ""
	}
	return "; the choices are " + strings.Join(known, ", ")
}

// distance counts the insertions, deletions, replacements and swaps from a to b.
// It fills the usual table of edit distances a row at a time, keeping the last three rows.
func distance(a, b string) int {
	older, old, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range old {
		old[j] = j
	}
	for i := range len(a) {
		row[0] = i + 1
		for j := range len(b) {
			replace := old[j]
			if a[i] != b[j] {
				replace++
			}
			row[j+1] = min(replace, old[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
		older, old, row = old, row, older
	}
	return old[len(b)]
}
