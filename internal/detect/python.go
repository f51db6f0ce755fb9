package detect

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// pyproject is the part of a pyproject.toml that setup depends on.
type pyproject struct {
	Build struct {
		Requires []string `toml:"requires"`
		Backend  string   `toml:"build-backend"`
	} `toml:"build-system"`
	Project struct {
		Dependencies []string            `toml:"dependencies"`
		Extras       map[string][]string `toml:"optional-dependencies"`
		Dynamic      []string            `toml:"dynamic"`
	} `toml:"project"`
	Tool struct {
		UV struct {
			Workspace tomlWorkspace `toml:"workspace"`
		} `toml:"uv"`
	} `toml:"tool"`
}

func readPyproject(f Files) pyproject { return readTOML[pyproject](f, "pyproject.toml") }

func pythonManifests() []string {
	return append([]string{"pyproject.toml", "setup.py", "setup.cfg", "uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock"}, requirementNames()...)
}

func pythonInstall(f Files) installation {
	// These tools would install into the user's active environment, which is read-only.
	const deactivate = "unset VIRTUAL_ENV CONDA_PREFIX && "
	switch {
	case f.Has("uv.lock"):
		return uvInstall(f)
	case f.Has("poetry.lock"):
		const poetry = "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install --no-interaction"
		const download = poetry + " --no-root --no-directory"
		// A manifest can require plugins, which Poetry would install and run.
		return wheelsFirst(deactivate+poetry, deactivate+"POETRY_INSTALLER_ONLY_BINARY=:all: "+download+" --no-plugins", deactivate+download)
	case f.Has("pdm.lock"):
		const download = "pdm sync --no-self"
		// PDM always asks the index for the project's build backend, whereas pip can take it from the cache.
		const withPip = "{ " + download + " && .venv/bin/python -m ensurepip && .venv/bin/python -m pip install -q --no-input --no-deps -e .; }"
		found := wheelsFirst(deactivate+firstOf("pdm sync", withPip), deactivate+"PDM_ONLY_BINARY=:all: "+download, deactivate+download)
		found.downloads = append(found.downloads, Download{Run: fetchWheels() + " backends .", Logins: true})
		return found
	case f.Has("Pipfile.lock"):
		const pipenv = "PIPENV_VENV_IN_PROJECT=1 pipenv sync --dev"
		return wheelsFirst(deactivate+pipenv, deactivate+"PIP_ONLY_BINARY=:all: "+pipenv, deactivate+pipenv)
	}
	return pipInstall(f)
}

// wheelsFirst downloads in two parts. Building a source package runs its code,
// so only the download of ready-made wheels has the user's logins.
func wheelsFirst(setup, wheels, rest string) installation {
	return installation{setup: setup, venv: ownVenv, downloads: []Download{{Run: wheels, Logins: true}, {Run: rest}}}
}

func pythonMembers(f Files) []string { return readPyproject(f).Tool.UV.Workspace.globs() }

var (
	// requirementPath finds a line such as "-e ../lib[extra]".
	requirementPath = regexp.MustCompile(`(?m)^\s*(?:-e\s*|--editable[\s=]+)?(?:file:)?(\.\.?/[^\s\[;#]*|/[^\s\[;#]+)`)
	// fileURL finds a requirement such as "lib @ file:///src/lib".
	fileURL = regexp.MustCompile(`(?m)^[^#\n]*@\s*file:(?://)?([^\s"';#]+)`)
	// includedFile finds a line such as "-r base.txt".
	includedFile = regexp.MustCompile(`(?m)^\s*(?:-r\s*|--requirement[\s=]+)(\S+)`)
)

func pythonPaths(f Files) []string {
	manifests := f.text("pyproject.toml") + "\n" + f.text("Pipfile")
	paths := slices.Concat(captured(tomlPath, manifests), captured(fileURL, manifests))
	files := requirementFiles(f)
	for i := 0; i < len(files); i++ {
		content := f.text(files[i])
		paths = slices.Concat(paths, captured(requirementPath, content), captured(fileURL, content))
		for _, name := range captured(includedFile, content) {
			if name = path.Join(path.Dir(files[i]), name); !slices.Contains(files, name) {
				files = append(files, name)
			}
		}
	}
	return paths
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
