package detect

import (
	_ "embed"
	"maps"
	"regexp"
	"slices"
	"strings"
)

//go:embed wheels.py
var wheelsProgram string

// fetchWheels is the command that puts wheels where pip finds them offline. wheels.py explains its arguments.
func fetchWheels() string { return "python3 -c " + quote(wheelsProgram) }

func requirementNames() []string {
	return []string{
		"requirements.txt", "requirements-dev.txt", "requirements_dev.txt", "requirements-test.txt",
		"dev-requirements.txt", "test-requirements.txt", "requirements/dev.txt", "requirements/test.txt",
	}
}

// requirementFiles lists the requirement files that name something.
func requirementFiles(f Files) []string {
	return slices.DeleteFunc(requirementNames(), func(file string) bool {
		for line := range strings.Lines(f.text(file)) {
			if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
				return false
			}
		}
		return true
	})
}

// generatesFiles finds the signs of a build that writes a version file or compiles a module.
var generatesFiles = regexp.MustCompile(`(?m)^[^#\n]*(build\.(targets\.\w+\.)?hooks|version_file|write_to|ext_modules|ext-modules|maturin|scikit.build|mesonpy)`)

// pipInstall tries first with what the user's active environment has, which needs no index.
func pipInstall(f Files) installation {
	const pip = "python3 -m pip install -q --no-input "
	local := func(what string) string { return pip + "--no-index --no-build-isolation " + what }
	attempts := func(what string) []string { return []string{local(what) + " 2>/dev/null", pip + what} }
	// With another way left, an index that cannot be reached is not waited for. The variable also reaches the pip that installs the build backend.
	attemptsThen := func(what, last string) []string {
		return []string{attempts(what)[0], "PIP_RETRIES=1 " + pip + what, last}
	}

	manifest := readPyproject(f)
	build := f.text("pyproject.toml") + "\n" + f.text("setup.py") + "\n" + f.text("setup.cfg")
	extras := slices.DeleteFunc(slices.Sorted(maps.Keys(manifest.Project.Extras)), func(extra string) bool {
		return !slices.Contains([]string{"dev", "test", "testing", "tests"}, extra)
	})
	wanted := requirementFiles(f)
	var tries []string
	switch {
	case len(wanted) > 0 && generatesFiles.MatchString(build):
		tries = attempts("-r " + strings.Join(wanted, " -r ") + " -e .")
		wanted = append(wanted, ".")
	case len(wanted) > 0:
		tries = attempts("-r " + strings.Join(wanted, " -r "))
	case len(extras) > 0:
		// With no index, the extras that the user has installed may be all that the checks need.
		wanted = []string{".[" + strings.Join(extras, ",") + "]"}
		tries = attemptsThen("-e "+quote(wanted...), local("-e ."))
	case len(manifest.Project.Dependencies) > 0, slices.Contains(manifest.Project.Dynamic, "dependencies"),
		strings.Contains(build, "install_requires"), generatesFiles.MatchString(build):
		wanted, tries = []string{"."}, attempts("-e .")
	case manifest.Build.Backend != "" && f.Has("src"):
		// Installing makes src importable, but the checks may have their own way to that.
		wanted, tries = []string{"."}, attemptsThen("-e .", "echo 'The project itself is not installed.'")
	default:
		return installation{}
	}
	found := wheelsFirst(firstOf(tries...), fetchWheels()+" wheels "+quote(wanted...), fetchWheels()+" build "+quote(wanted...))
	found.venv = sharedVenv
	return found
}
