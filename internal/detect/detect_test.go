package detect

import (
	"strings"
	"testing"
)

func TestSetupAndChecks(t *testing.T) {
	type tree = map[string]string
	const app = `{"scripts": {"test": "jest"}, "devDependencies": {"jest": "1"}}`
	for name, c := range map[string]struct {
		files         tree
		setup, checks string // the start of the setup
	}{
		"empty":            {},
		"plain Go":         {tree{"go.mod": "", "Makefile": "test:"}, "", "go test ./..."},
		"Go with modules":  {tree{"go.mod": "", "go.sum": "a"}, "go mod download", "go test ./..."},
		"vendored Go":      {tree{"go.mod": "", "go.sum": "a", "vendor/modules.txt": ""}, "", "go test ./..."},
		"npm":              {tree{"package.json": "\ufeff" + app, "package-lock.json": ""}, "npm ci", "npm test"},
		"npm with no lock": {tree{"package.json": app}, "npm install --no-package-lock", "npm test"},
		"npm's template":   {tree{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\""}}`, "package-lock.json": ""}, "", ""},
		"broken manifest":  {tree{"package.json": "{"}, "", ""},
		"pnpm":             {tree{"package.json": app, "pnpm-lock.yaml": ""}, "pnpm install --frozen-lockfile", "pnpm test"},
		"Yarn 1":           {tree{"package.json": app, "yarn.lock": ""}, "yarn install --frozen-lockfile", "yarn test"},
		"Yarn 4":           {tree{"package.json": app, "yarn.lock": "__metadata:\r\n"}, "yarn install --immutable", "yarn test"},
		"declared manager": {tree{"package.json": `{"packageManager": "bun@1",` + app[1:], "yarn.lock": "", "bun.lock": ""}, "bun install --frozen", "bun run test"},
		"uv":               {tree{"uv.lock": "", "pyproject.toml": "[tool.pytest]"}, "uv sync", "python3 -m pytest"},
		"pip":              {tree{"requirements.txt": "a\r\n", "requirements-dev.txt": "pytest"}, makeVenv + " -r requirements.txt -r requirements-dev.txt", "python3 -m pytest"},
		"no requirements":  {tree{"requirements.txt": "# none\r\n\r\n", "tests/__init__.py": ""}, "", "python3 -m unittest"},
		"pyproject":        {tree{"pyproject.toml": "[project.optional-dependencies]\ntest = ['a']\ndocs = ['b']", "tests": ""}, makeVenv + " -e '.[test]'", "python3 -m unittest discover -s tests"},
		"plain Cargo":      {tree{"Cargo.toml": "[dependencies]", "Cargo.lock": ""}, "", "cargo test"},
		"Cargo":            {tree{"Cargo.toml": "", "Cargo.lock": `source = "registry"`}, "cargo fetch --locked", "cargo test"},
		"Ruby":             {tree{"Gemfile": "", ".rspec": ""}, "bundle install", "bundle exec rspec"},
		"make":             {tree{"Makefile": "test := 1\r\n# test: no\r\nall check: x\r\n"}, "", "make check"},
		"two languages":    {tree{"go.mod": "", "package.json": app, "package-lock.json": ""}, "npm ci", "go test ./...; npm test"},
	} {
		files := Files{
			Has:  func(path string) bool { _, ok := c.files[path]; return ok },
			Read: func(path string) ([]byte, error) { return []byte(c.files[path]), nil },
		}
		setup, checks := strings.Join(Setup(files), "; "), strings.Join(Checks(files), "; ")
		if !strings.HasPrefix(setup, c.setup) || c.setup == "" && setup != "" || checks != c.checks {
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
