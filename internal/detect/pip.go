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

const (
	pipOnline = "python3 -m pip install -q --no-input "
	pipLocal  = pipOnline + "--no-index --no-build-isolation "

	// These are what is left to do when a project's dependencies cannot be installed.
	withoutExtras  = pipLocal + "-e ."
	withoutProject = "echo 'The project itself is not installed.'"
)

// pipCommand tries first with what the user's active environment has, which needs
// no index. lastResort may be empty.
func pipCommand(arguments, lastResort string) string {
	local := pipLocal + arguments + " 2>/dev/null"
	if lastResort == "" {
		return firstOf(local, pipOnline+arguments)
	}
	// With another way left, an index that cannot be reached is not waited for. The variable also reaches the pip that installs the build backend.
	return firstOf(local, "PIP_RETRIES=1 "+pipOnline+arguments, lastResort)
}

// shortenPip shows a pipCommand as its one plain form. It changes only an exact
// match, so that no command can hide in what it leaves out.
func shortenPip(command string) string {
	_, rest, _ := strings.Cut(command, pipLocal)
	arguments, _, _ := strings.Cut(rest, " 2>/dev/null")
	for _, lastResort := range []string{"", withoutExtras, withoutProject} {
		command = strings.Replace(command, pipCommand(arguments, lastResort), "pip install "+arguments, 1)
	}
	return command
}

func pipInstall(f Files) installation {
	manifest := readPyproject(f)
	build := f.text("pyproject.toml") + "\n" + f.text("setup.py") + "\n" + f.text("setup.cfg")
	extras := slices.DeleteFunc(slices.Sorted(maps.Keys(manifest.Project.Extras)), func(extra string) bool {
		return !slices.Contains([]string{"dev", "test", "testing", "tests"}, extra)
	})
	wanted := requirementFiles(f)
	var setup string
	switch {
	case len(wanted) > 0 && generatesFiles.MatchString(build):
		setup = pipCommand("-r "+strings.Join(wanted, " -r ")+" -e .", "")
		wanted = append(wanted, ".")
	case len(wanted) > 0:
		setup = pipCommand("-r "+strings.Join(wanted, " -r "), "")
	case len(extras) > 0:
		// With no index, the extras that the user has installed may be all that the checks need.
		wanted = []string{".[" + strings.Join(extras, ",") + "]"}
		setup = pipCommand("-e "+quote(wanted...), withoutExtras)
	case len(manifest.Project.Dependencies) > 0, slices.Contains(manifest.Project.Dynamic, "dependencies"),
		strings.Contains(build, "install_requires"), generatesFiles.MatchString(build):
		wanted, setup = []string{"."}, pipCommand("-e .", "")
	case manifest.Build.Backend != "" && f.Has("src"):
		// Installing makes src importable, but the checks may have their own way to that.
		wanted, setup = []string{"."}, pipCommand("-e .", withoutProject)
	default:
		return installation{}
	}
	found := wheelsFirst(setup, fetchWheels()+" wheels "+quote(wanted...), fetchWheels()+" build "+quote(wanted...))
	found.venv = sharedVenv
	return found
}
