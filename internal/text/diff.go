package text

import (
	"strconv"
	"strings"
)

// DiffPath reads a path from a patch, where git quotes one that has unusual characters.
func DiffPath(path string) string {
	if unquoted, err := strconv.Unquote(path); err == nil {
		return unquoted
	}
	return path
}

// DiffHeaderPath reads the "a/PATH b/PATH" that follows "diff --git " in a patch with no renames.
// The two halves then have the same length, because git quotes both or neither.
func DiffHeaderPath(paths string) string {
	return strings.TrimPrefix(DiffPath(paths[:len(paths)/2]), "a/")
}
