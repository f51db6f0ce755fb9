// Package belay holds the files from the repository's root that the program embeds.
package belay

import _ "embed"

// Changelog is CHANGELOG.md.
//
//go:embed CHANGELOG.md
var Changelog string
