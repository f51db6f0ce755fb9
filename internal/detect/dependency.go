package detect

import (
	"slices"
	"strings"
)

// IsDependency reports whether a file that setup made is a part of installed
// dependencies. Any other may have been built from the project's own source.
func IsDependency(file string) bool {
	places := []string{
		"node_modules", "bower_components", ".yarn", ".pnpm-store", ".pnp.cjs", ".pnp.loader.mjs", ".husky",
		".venv", "venv", "__pypackages__", "__pycache__", ".pdm-python", "vendor", ".bundle", "deps", "Pods", ".terraform",
	}
	return IsLockFile(file) || slices.ContainsFunc(strings.Split(file, "/"), func(part string) bool {
		return slices.Contains(places, part) || strings.HasSuffix(part, ".egg-info")
	})
}
