package detect

import (
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// makeVenv sees the packages that the user has installed, so pip fetches only the rest.
// Commands find .venv on their PATH once it exists.
const makeVenv = "python3 -m venv --system-site-packages .venv && echo '*' >.venv/.gitignore && .venv/bin/pip install -q"

func requirementFiles(f Files) []string {
	return slices.DeleteFunc([]string{
		"requirements.txt", "requirements-dev.txt", "requirements_dev.txt", "requirements-test.txt",
		"dev-requirements.txt", "test-requirements.txt", "requirements/dev.txt", "requirements/test.txt",
	}, func(file string) bool {
		for line := range strings.Lines(f.text(file)) {
			if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
				return false
			}
		}
		return true
	})
}

func pythonSetup(f Files) string {
	switch {
	case f.Has("uv.lock"):
		return "uv sync --frozen"
	case f.Has("poetry.lock"):
		return "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install --no-interaction"
	case f.Has("pdm.lock"):
		return "pdm sync"
	case f.Has("Pipfile.lock"):
		return "PIPENV_VENV_IN_PROJECT=1 pipenv sync --dev"
	}
	if files := requirementFiles(f); len(files) > 0 {
		return makeVenv + " -r " + strings.Join(files, " -r ")
	}
	var manifest struct {
		Project struct {
			Dependencies []string            `toml:"dependencies"`
			Extras       map[string][]string `toml:"optional-dependencies"`
		} `toml:"project"`
	}
	_ = toml.Unmarshal([]byte(f.text("pyproject.toml")), &manifest) // nothing is proposed for what does not parse
	extras := slices.DeleteFunc(slices.Sorted(maps.Keys(manifest.Project.Extras)), func(extra string) bool {
		return !slices.Contains([]string{"dev", "test", "testing", "tests"}, extra)
	})
	switch {
	case len(extras) > 0:
		return makeVenv + " -e '.[" + strings.Join(extras, ",") + "]'"
	case len(manifest.Project.Dependencies) > 0:
		return makeVenv + " -e ."
	}
	return ""
}

func pythonCheck(f Files) string {
	manifests := append(requirementFiles(f), "pyproject.toml", "setup.cfg", "setup.py", "tox.ini", "Pipfile")
	switch {
	case f.hasAny("pytest.ini", "conftest.py", "tests/conftest.py"),
		slices.ContainsFunc(manifests, func(file string) bool { return strings.Contains(f.text(file), "pytest") }):
		return "python3 -m pytest"
	case f.Has("manage.py"):
		return "python3 manage.py test"
	case !f.hasAny(manifests...) && !f.Has("tests/__init__.py"):
		return ""
	case f.Has("tests") && !f.Has("tests/__init__.py"):
		return "python3 -m unittest discover -s tests" // plain discovery would find nothing there, and pass
	}
	return "python3 -m unittest"
}
