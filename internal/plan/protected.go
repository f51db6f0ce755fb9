package plan

import (
	"path"
	"slices"
	"strings"
)

// ProtectedRule tells agents which files are protected, and what that means.
const ProtectedRule = "A protected file is in scope only when the scope lists its exact path, never through a directory or glob. Protected are " +
	"belay.toml, AGENTS.md, each file in .codex/ or .agents/, .gitignore, .gitattributes, .gitmodules, CI workflows, " +
	"a script that a check runs, also through make or a package script, the paths in belay's protected setting, and test and lint " +
	"configuration such as Makefile, package.json, go.mod, tsconfig.json or conftest.py, unless it is a fixture."

// ProtectedNote is ProtectedRule in short, for a person who is about to approve a plan.
const ProtectedNote = "Protected files (CI, agent and build settings, check scripts) change only if a scope lists their exact path."

// hasProtectedName reports whether a lower-case path configures agents, git, CI or a test runner.
// Changing such a file could make a check pass without the work being done.
func hasProtectedName(file string) bool {
	if dir, ok := fixtureDir(file); ok && !appliesInFixtures(path.Base(file)) {
		file = dir
	}
	for _, dir := range []string{
		"/.codex/", "/.agents/", "/.belay/", "/.claude/", "/.opencode/", "/.husky/", "/.githooks/", "/.cargo/", "/.mvn/",
		"/.yarn/releases/", "/.yarn/plugins/", "/.lefthook/", "/.mise/", "/.mise-tasks/", "/mise-tasks/",
		"/.github/workflows/", "/.github/actions/", "/.gitea/workflows/", "/.forgejo/workflows/",
		"/.circleci/", "/.buildkite/", "/.woodpecker/", "/.gitlab/ci/", "/.ci/",
	} {
		if strings.Contains("/"+file+"/", dir) {
			return true
		}
	}
	name := path.Base(file)
	switch name {
	case ".gitignore",
		"makefile", "gnumakefile", "justfile", ".justfile", "taskfile.yml", "taskfile.yaml", "cmakelists.txt", "meson.build",
		"package.json", ".npmrc", ".yarnrc", ".yarnrc.yml", "pnpm-workspace.yaml", "tsconfig.json", "deno.json", "deno.jsonc",
		"bunfig.toml", "turbo.json", "nx.json", "biome.json", ".eslintignore", ".pnpmfile.cjs", ".pnp.cjs", "lerna.json",
		"mise.toml", ".mise.toml", ".tool-versions", "lefthook.yml", "lefthook.yaml", "lefthook.toml",
		"conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", "tox.ini", "noxfile.py", "setup.cfg", "pyproject.toml",
		"sitecustomize.py", "usercustomize.py", ".coveragerc", "mypy.ini", "ruff.toml", ".ruff.toml", ".flake8",
		"go.mod", "go.work", "cargo.toml", "rakefile", ".rspec", "gemfile", "mix.exs", "composer.json",
		"phpunit.xml", "phpunit.xml.dist", "pom.xml", "build.sbt", ".bazelrc", "package.swift", "directory.build.props":
		return true
	}
	return directsTools(name) || path.Ext(name) == ".mk" || isToolConfig(name) || slices.ContainsFunc([]string{
		"jest.config.", "vitest.config.", "vitest.workspace.", "vite.config.", "playwright.config.", "cypress.config.",
		"karma.conf.", "ava.config.", "babel.config.", "eslint.config.", ".mocharc", ".eslintrc", ".babelrc", ".nycrc",
		".golangci.", "lint-staged.config.", "build.gradle", "settings.gradle",
	}, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// directsTools reports whether belay, an agent, a checkout or a CI service obeys a file of this lower-case name.
func directsTools(name string) bool {
	switch name {
	case "belay.toml", "agents.md", "agents.override.md", "claude.md", "opencode.json", "opencode.jsonc", ".mcp.json",
		".gitattributes", ".gitmodules", ".lfsconfig", ".worktreeinclude", ".pre-commit-config.yaml",
		".github", ".gitea", ".forgejo", ".gitlab", // as a link, each would bring workflows with it
		".gitlab-ci.yml", ".travis.yml", ".drone.yml", ".woodpecker.yml", "jenkinsfile",
		"azure-pipelines.yml", "bitbucket-pipelines.yml", "appveyor.yml":
		return true
	}
	return false
}

// fixtureDir gives the outermost directory of test data that holds a file.
func fixtureDir(file string) (string, bool) {
	parts := strings.Split(file, "/")
	i := slices.IndexFunc(parts[:len(parts)-1], isFixtureDir)
	return strings.Join(parts[:i+1], "/"), i >= 0
}

func isFixtureDir(name string) bool {
	return slices.Contains([]string{
		"testdata", "test-data", "test_data", "fixture", "fixtures", "__fixtures__", "testfixtures", "test-fixtures", "test_fixtures",
	}, name)
}

// IsFixture reports whether a path is in a directory of test data.
func IsFixture(file string) bool {
	_, ok := fixtureDir(strings.ToLower(file))
	return ok
}

// appliesInFixtures reports whether git, an agent or pytest obeys a file even among test data.
func appliesInFixtures(name string) bool {
	return slices.Contains([]string{".gitignore", ".gitattributes", "agents.md", "agents.override.md", "claude.md", "conftest.py"}, name)
}

// isToolConfig reports whether a lower-case name follows a pattern of test or lint
// configuration: TOOL[.variant].config.ts, TOOL.setup.js, .TOOLrc.json or tsconfig[.variant].json.
func isToolConfig(name string) bool {
	parts := strings.FieldsFunc(name, func(r rune) bool { return r == '.' || r == '-' || r == '_' })
	if len(parts) == 0 || hasAnySuffix(strings.TrimSuffix(name, path.Ext(name)), ".test", ".spec", "_test") || path.Ext(name) == ".md" {
		return false
	}
	tool, ext := parts[0], path.Ext(name)
	isTool := func(tool string) bool {
		return slices.Contains(strings.Fields(`jest vitest mocha ava karma jasmine playwright cypress wdio tap c8 nyc babel swc
eslint oxlint stylelint prettier biome knip tslint jshint markdownlint commitlint lefthook lintstaged husky
pylint mypy pyright pytest ruff flake8 isort bandit pycodestyle pydocstyle coverage
golangci staticcheck revive clippy rustfmt nextest rubocop phpstan psalm phpcs shellcheck yamllint hadolint swiftlint`), tool)
	}
	switch {
	case tool == "tsconfig" || tool == "jsconfig":
		return ext == ".json"
	case name[0] == '.':
		return isTool(strings.TrimSuffix(strings.TrimSuffix(tool, "rc"), "ignore")) && name != ".coverage" || name == ".clang-tidy"
	case slices.Contains([]string{".js", ".jsx", ".cjs", ".mjs", ".ts", ".tsx", ".cts", ".mts"}, ext):
		return strings.HasPrefix(name, "setuptests.") || isTool(tool) && slices.ContainsFunc(parts[1:], func(part string) bool {
			return slices.Contains([]string{"config", "conf", "setup", "globalsetup", "teardown", "preset", "workspace", "shared"}, part)
		})
	}
	return slices.Contains([]string{
		"pylintrc", "pylintrc.toml", "pyrightconfig.json", "biome.jsonc", "tslint.json", "knip.json", "jasmine.json", "mocha.opts",
		"staticcheck.conf", "revive.toml", "clippy.toml", "rustfmt.toml", "nextest.toml", "phpstan.neon", "phpstan.neon.dist", "psalm.xml",
	}, name)
}

// IsManifest reports whether a file declares a package and its dependencies.
// Checks often pass without an edit to one, though the change is incomplete.
func IsManifest(file string) bool {
	return slices.Contains([]string{
		"package.json", "pnpm-workspace.yaml", "deno.json", "deno.jsonc", "composer.json", "pyproject.toml", "setup.cfg", "go.mod", "go.work",
		"cargo.toml", "gemfile", "mix.exs", "pom.xml", "build.sbt", "package.swift", "cmakelists.txt", "meson.build",
		"build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts",
	}, strings.ToLower(path.Base(file)))
}
