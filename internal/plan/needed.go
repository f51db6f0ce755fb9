package plan

import (
	"path"
	"slices"
	"strings"
)

// WhyProtected is what Refuses says of a file that the scope covers only by a directory or glob.
const WhyProtected = "protected file: list its exact path in --scope"

// Lists reports whether the scope has a file's exact path.
func (s Scope) Lists(file string) bool { return listsExactPath(s.step.Scope, file) }

// IsManifest reports whether a file declares a package and its dependencies.
// Checks often pass without an edit to one, though the change is incomplete.
func IsManifest(file string) bool {
	return slices.Contains([]string{
		"package.json", "pnpm-workspace.yaml", "deno.json", "deno.jsonc", "composer.json", "pyproject.toml", "setup.cfg", "go.mod", "go.work",
		"cargo.toml", "gemfile", "mix.exs", "pom.xml", "build.sbt", "package.swift", "cmakelists.txt", "meson.build",
		"build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts",
	}, strings.ToLower(path.Base(file)))
}

// IsPackageSetting reports whether a protected file only says how the package around it is built, tested
// or linted. No check runs it, the user did not protect it, and no agent, CI service or checkout obeys it.
func (s Scope) IsPackageSetting(file string) bool {
	lower := strings.ToLower(file)
	name := path.Base(lower)
	return !s.isProtectedByRun(lower) && !hasProtectedName(path.Dir(lower)) && !directsTools(name)
}
