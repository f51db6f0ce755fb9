package detect

import (
	"slices"
	"strings"
)

// goSetup is needed only for modules that are neither vendored nor local, and
// those have sums. Offline, the modules that this platform builds with will do.
func goSetup(f Files) string {
	if !f.hasAny("go.mod", "go.work") || f.Has("vendor/modules.txt") || strings.TrimSpace(f.text("go.sum")) == "" && !f.Has("go.work") {
		return ""
	}
	return "go mod download || go list -deps -test " + goPackages(f) + " >/dev/null"
}

func goCheck(f Files) string {
	if !f.hasAny("go.mod", "go.work") {
		return ""
	}
	return "go test " + goPackages(f)
}

func goPackages(f Files) string {
	if f.Has("go.work") {
		return "work"
	}
	return "./..."
}

func cargoSetup(f Files) string {
	switch {
	case !f.Has("Cargo.toml"):
		return ""
	case f.Has("Cargo.lock") && strings.Contains(f.text("Cargo.lock"), "source = "):
		return "cargo fetch --locked"
	case !f.Has("Cargo.lock") && strings.Contains(f.text("Cargo.toml"), "dependencies"):
		return "cargo fetch"
	}
	return ""
}

func rubyCheck(f Files) string {
	switch {
	case !f.Has("Gemfile"):
		return ""
	case f.hasAny(".rspec", "spec/spec_helper.rb"):
		return "bundle exec rspec"
	case f.Has("Rakefile"):
		return "bundle exec rake test"
	}
	return ""
}

func phpCheck(f Files) string {
	if f.Has("composer.json") && f.hasAny("phpunit.xml", "phpunit.xml.dist") {
		return "vendor/bin/phpunit"
	}
	return ""
}

func makeChecks(f Files) []string {
	var targets []string
	for line := range strings.Lines(f.text("Makefile")) {
		if names, rest, ok := strings.Cut(line, ":"); ok && !strings.ContainsAny(names, "\t#=") && !strings.HasPrefix(rest, "=") {
			targets = append(targets, strings.Fields(names)...)
		}
	}
	for _, target := range []string{"test", "check"} {
		if slices.Contains(targets, target) {
			return []string{"make " + target}
		}
	}
	return nil
}
