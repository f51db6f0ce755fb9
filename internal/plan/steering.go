package plan

import (
	"path"
	"slices"
	"strings"
)

// Steering states the rule about files that steer, for previews and prompts.
const Steering = "Files that steer the work are in scope only when named literally, never through a directory or glob: " +
	"belay.toml, AGENTS.md, each file in .codex/ or .agents/, .gitignore, .gitattributes, .gitmodules, CI workflows, " +
	"a script that a check runs directly, protected paths, and runner configuration such as Makefile, package.json, " +
	"go.mod or conftest.py."

// steersByName reports whether a lower-case path steers agents, git, CI or a runner wherever it is.
func steersByName(file string) bool {
	for _, dir := range []string{
		"/.codex/", "/.agents/", "/.belay/", "/.claude/", "/.opencode/", "/.husky/", "/.githooks/", "/.cargo/", "/.mvn/",
		"/.github/workflows/", "/.github/actions/", "/.gitea/workflows/", "/.forgejo/workflows/",
		"/.circleci/", "/.buildkite/", "/.woodpecker/", "/.gitlab/ci/", "/.ci/",
	} {
		if strings.Contains("/"+file+"/", dir) {
			return true
		}
	}
	name := path.Base(file)
	switch name {
	case "belay.toml", "agents.md", "agents.override.md", "claude.md", "opencode.json", "opencode.jsonc", ".mcp.json",
		".gitignore", ".gitattributes", ".gitmodules", ".lfsconfig", ".worktreeinclude", ".pre-commit-config.yaml",
		".github", ".gitea", ".forgejo", ".gitlab", // as a link, each would bring workflows with it
		".gitlab-ci.yml", ".travis.yml", ".drone.yml", ".woodpecker.yml", "jenkinsfile",
		"azure-pipelines.yml", "bitbucket-pipelines.yml", "appveyor.yml",
		"makefile", "gnumakefile", "justfile", ".justfile", "taskfile.yml", "taskfile.yaml", "cmakelists.txt", "meson.build",
		"package.json", ".npmrc", ".yarnrc", ".yarnrc.yml", "pnpm-workspace.yaml", "tsconfig.json", "deno.json", "deno.jsonc",
		"bunfig.toml", "turbo.json", "nx.json", "biome.json", ".eslintignore",
		"conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", "tox.ini", "noxfile.py", "setup.cfg", "pyproject.toml",
		"sitecustomize.py", "usercustomize.py", ".coveragerc", "mypy.ini", "ruff.toml", ".ruff.toml", ".flake8",
		"go.mod", "go.work", "cargo.toml", "rakefile", ".rspec", "gemfile", "mix.exs", "composer.json",
		"phpunit.xml", "phpunit.xml.dist", "pom.xml", "build.sbt", ".bazelrc", "package.swift", "directory.build.props":
		return true
	}
	return path.Ext(name) == ".mk" || slices.ContainsFunc([]string{
		"jest.config.", "vitest.config.", "vitest.workspace.", "vite.config.", "playwright.config.", "cypress.config.",
		"karma.conf.", "ava.config.", "babel.config.", "eslint.config.", ".mocharc", ".eslintrc", ".babelrc", ".nycrc",
		".golangci.", "build.gradle", "settings.gradle",
	}, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// IsTest reports whether a path is a test, or a fixture or snapshot of one.
func IsTest(file string) bool {
	parts := strings.Split(file, "/")
	name := parts[len(parts)-1]
	if slices.ContainsFunc(parts[:len(parts)-1], isTestDir) {
		return true
	}
	lower := strings.ToLower(name)
	switch ext := path.Ext(lower); ext {
	case ".snap", ".golden", ".bats", ".feature", ".t":
		return true
	case ".md", ".rst", ".yml", ".yaml", ".json", ".toml", ".html":
		return false // api-spec.yaml, or test.yml among CI workflows
	case ".java", ".kt", ".scala", ".groovy", ".cs", ".fs", ".vb", ".php", ".swift", ".m", ".hs", ".cpp":
		stem := strings.TrimSuffix(name, path.Ext(name))
		if hasAnySuffix(stem, "Test", "Tests", "TestCase") || ext != ".java" && ext != ".cs" && hasAnySuffix(stem, "Spec", "Suite") ||
			ext == ".java" && strings.HasSuffix(stem, "IT") || len(stem) > 4 && stem[:4] == "Test" && stem[4] >= 'A' && stem[4] <= 'Z' {
			return true
		}
	}
	stem := strings.TrimSuffix(lower, path.Ext(lower))
	return stem == "test" || stem == "tests" || stem == "conftest" ||
		strings.HasPrefix(stem, "test_") || strings.HasPrefix(stem, "test-") ||
		hasAnySuffix(stem, "_test", "_tests", "-test", ".test", ".tests", ".test-d", "_spec", ".spec", "-spec", "_unittest", ".cy", ".e2e", ".tftest")
}

func isTestDir(name string) bool {
	switch lower := strings.ToLower(name); lower {
	case "test", "tests", "spec", "e2e", "cypress", "testdata", "test-data", "test_data", "fixtures", "testfixtures",
		"__tests__", "__test__", "__mocks__", "__snapshots__", "__fixtures__":
		return true
	default:
		return hasAnySuffix(lower, ".test", "_test", "_tests", "-tests", ".tests") || hasAnySuffix(name, "Test", "Tests")
	}
}

func hasAnySuffix(s string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(s, suffix) })
}
