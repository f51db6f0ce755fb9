package belay

import "embed"

// Marketplace is the Codex plugin, and the marketplace file that lists it.
//
//go:embed .agents/plugins/marketplace.json all:plugins
var Marketplace embed.FS
