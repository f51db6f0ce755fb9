package detect

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// rubyInstall downloads without logins, because Bundler executes the Gemfile.
func rubyInstall(Files) installation {
	const bundle = `BUNDLE_CACHE_PATH="$XDG_CACHE_HOME/gems" BUNDLE_NO_PRUNE=true bundle `
	return installation{
		setup:     firstOf(bundle+"install --local 2>/dev/null", "bundle install"),
		downloads: []Download{{Run: bundle + "cache --no-install"}},
	}
}

// pathOption finds the path of a dependency in a Gemfile or a mix.exs.
var pathOption = regexp.MustCompile(`(?m)^(?:[^#\n]*[\s,(:])?path(?::|\s*=>|\s)\s*["']([^"'\n]+)["']`)

func rubyPaths(f Files) []string { return captured(pathOption, f.text("Gemfile")) }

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

func phpInstall(f Files) installation {
	if !f.Has("composer.lock") {
		return installation{}
	}
	// The download only fills the cache, since plugins can change where packages go.
	const install = "composer install --no-interaction"
	return cachedInstall(install, `COMPOSER_VENDOR_DIR="$(mktemp -d)" `+install+" --no-scripts --no-plugins --no-autoloader")
}

func phpPaths(f Files) (paths []string) {
	var manifest struct {
		Repositories []struct{ Type, URL string }
	}
	_ = json.Unmarshal([]byte(f.text("composer.json")), &manifest) // nothing is proposed for what does not parse
	for _, repository := range manifest.Repositories {
		if repository.Type == "path" {
			paths = append(paths, repository.URL)
		}
	}
	return paths
}

func phpCheck(f Files) string {
	if f.Has("composer.json") && f.hasAny("phpunit.xml", "phpunit.xml.dist") {
		return "vendor/bin/phpunit"
	}
	return ""
}

// elixirInstall downloads without logins, because Mix executes mix.exs.
func elixirInstall(f Files) installation {
	if !f.Has("mix.lock") {
		return installation{}
	}
	return installation{setup: firstOf("mix deps.get", "HEX_OFFLINE=1 mix deps.get"), downloads: []Download{{Run: "mix deps.get"}}}
}

func elixirPaths(f Files) []string { return captured(pathOption, f.text("mix.exs")) }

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
