package plan

import (
	"path"
	"slices"
	"strings"
)

// ProtectedRule tells agents which files are protected, and what that means.
const ProtectedRule = "A protected file is in scope only when the scope lists its exact path, never through a directory or glob. Protected are " +
	"belay.toml, AGENTS.md, each file in .codex/ or .agents/, .gitignore, .gitattributes, .gitmodules, CI workflows, " +
	"a script that a check runs directly, the paths in belay's protected setting, and runner configuration such as Makefile, " +
	"package.json, go.mod or conftest.py."

// ProtectedNote is ProtectedRule in short, for a person who is about to approve a plan.
const ProtectedNote = "Protected files (CI, agent and build settings, check scripts) change only if a scope lists their exact path."

// hasProtectedName reports whether a lower-case path configures agents, git, CI or a test runner.
// Changing such a file could make a check pass without the work being done.
func hasProtectedName(file string) bool {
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
