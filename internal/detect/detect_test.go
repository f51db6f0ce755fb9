package detect

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// tree is the content of files, by path.
type tree = map[string]string

const app = `{"scripts": {"test": "jest"}, "devDependencies": {"jest": "1"}}`

const workspace = `{"workspaces": ["p/*"]}`

// write puts files in a directory, and gives that directory.
func write(t *testing.T, dir string, files tree) string {
	t.Helper()
	for name, content := range files {
		file := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(content), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestSetupAndChecks(t *testing.T) {
	for name, c := range map[string]struct {
		files         tree
		setup, checks string // a part of the setup
	}{
		"empty":              {},
		"plain Go":           {tree{"go.mod": "", "Makefile": "test:"}, "", "go test ./..."},
		"Go with modules":    {tree{"go.mod": "", "go.sum": "a"}, "go mod download", "go test ./..."},
		"nested Go module":   {tree{"go.mod": "", "go.sum": "a", "cmd/gen/go.mod": "", "cmd/gen/go.sum": "a"}, "go -C cmd/gen mod download", "go test ./..."},
		"vendored Go":        {tree{"go.mod": "", "go.sum": "a", "vendor/modules.txt": ""}, "", "go test ./..."},
		"npm":                {tree{"package.json": "\ufeff" + app, "package-lock.json": ""}, "npm ci", "npm test"},
		"npm with no lock":   {tree{"package.json": app}, "npm install --no-package-lock", "npm test"},
		"npm's template":     {tree{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\""}}`, "package-lock.json": ""}, "", ""},
		"broken manifest":    {tree{"package.json": "{"}, "", ""},
		"pnpm":               {tree{"package.json": app, "pnpm-lock.yaml": ""}, "pnpm install --frozen-lockfile", "pnpm test"},
		"Yarn 1":             {tree{"package.json": app, "yarn.lock": ""}, "yarn install --frozen-lockfile", "yarn test"},
		"Yarn 4":             {tree{"package.json": app, "yarn.lock": "__metadata:\r\n"}, "yarn install --immutable", "yarn test"},
		"declared manager":   {tree{"package.json": `{"packageManager": "bun@1",` + app[1:], "yarn.lock": "", "bun.lock": ""}, "bun install --frozen", "bun run test"},
		"no test script":     {tree{"package.json": `{"scripts": {"test:a-watch": "x", "test:integration": "x", "testify": "x"}}`}, "", "npm run test:integration"},
		"unit tests":         {tree{"package.json": `{"scripts": {"test:e2e": "x", "test:unit": "x"}}`}, "", "npm run test:unit"},
		"npm workspace":      {tree{"package.json": workspace, "p/a/package.json": app}, "npm install", "npm test --workspaces --if-present"},
		"untested workspace": {tree{"package.json": workspace, "p/a/package.json": "{}"}, "npm install", ""},
		"pnpm workspace":     {tree{"package.json": workspace, "p/a/package.json": app, "pnpm-lock.yaml": ""}, "pnpm install", "pnpm -r test"},
		"Turborepo":          {tree{"package.json": workspace, "p/a/package.json": app, "pnpm-lock.yaml": "", "turbo.json": `{"tasks": {"test": {}}}`}, "pnpm install", "pnpm turbo run test"},
		"Yarn 1 workspace":   {tree{"package.json": workspace, "p/a/package.json": app, "p/b/package.json": "{}", "yarn.lock": ""}, "yarn install", "yarn --cwd p/a test"},
		"Yarn 4 workspace":   {tree{"package.json": workspace, "p/a/package.json": app, "yarn.lock": "__metadata:"}, "yarn install", "yarn workspaces foreach -A run test"},
		"uv":                 {tree{"uv.lock": "", "pyproject.toml": "[tool.pytest]"}, "uv sync", "python3 -m pytest"},
		"pip":                {tree{"requirements.txt": "a\r\n", "requirements-dev.txt": "pytest"}, "-r requirements.txt -r requirements-dev.txt", "python3 -m pytest"},
		"no requirements":    {tree{"requirements.txt": "# none\r\n\r\n", "tests/__init__.py": ""}, "", "python3 -m unittest"},
		"pyproject":          {tree{"pyproject.toml": "[project.optional-dependencies]\ntest = ['a']\ndocs = ['b']", "tests/a.py": ""}, "-e '.[test]'", "python3 -m unittest discover -s tests"},
		"trivial pyproject":  {tree{"pyproject.toml": "[build-system]\nbuild-backend = 'hatchling.build'"}, "", "python3 -m unittest"},
		"generated version":  {tree{"pyproject.toml": "[tool.hatch.build.hooks.vcs]"}, "--no-index --no-build-isolation -e .", "python3 -m unittest"},
		"plain Cargo":        {tree{"Cargo.toml": "[dependencies]", "Cargo.lock": ""}, "", "cargo test"},
		"Cargo":              {tree{"Cargo.toml": "", "Cargo.lock": `source = "registry"`}, "cargo fetch --locked", "cargo test"},
		"Ruby":               {tree{"Gemfile": "", ".rspec": ""}, "bundle install", "bundle exec rspec"},
		"make":               {tree{"Makefile": "test := 1\r\n# test: no\r\nall check: x\r\n"}, "", "make check"},
		"two languages":      {tree{"go.mod": "", "package.json": app, "package-lock.json": ""}, "npm ci", "go test ./...; npm test"},
	} {
		files := Dir(write(t, t.TempDir(), c.files))
		setup, checks := strings.Join(Setup(files), "; "), strings.Join(Checks(files), "; ")
		if !strings.Contains(setup, c.setup) || c.setup == "" && setup != "" || checks != c.checks {
			t.Errorf("%s: setup %q, checks %q", name, setup, checks)
		}
	}
}

func TestIsLockFile(t *testing.T) {
	for path, want := range map[string]bool{
		"go.sum": true, "web/package-lock.json": true, "requirements-dev.txt": true, "requirements/test.txt": true,
		"go.go": false, "docs/requirements.md": false, "notes.txt": false,
	} {
		if IsLockFile(path) != want {
			t.Errorf("%s: want %v", path, want)
		}
	}
}

func TestOnlyDataIsAManifest(t *testing.T) {
	for path, want := range map[string]bool{
		"go.sum": true, "web/package.json": true, "requirements/test.txt": true, "Gemfile.lock": true,
		"Gemfile": false, "setup.py": false, "setup.cfg": false, "mix.exs": false, "mix.lock": false,
		".npmrc": false, ".yarnrc.yml": false, ".pnpmfile.cjs": false, "pnpm-workspace.yaml": false,
	} {
		if IsManifest(path) != want {
			t.Errorf("%s: want %v", path, want)
		}
	}
}
