package detect

import "strings"

func uvInstall(f Files) installation {
	const sync = "uv sync --frozen"
	// An uv that is too old for the first flag can still leave out the workspace.
	download := func(flags string) string {
		return firstOf(sync+" --no-install-local"+flags, sync+" --no-install-workspace"+flags)
	}
	skipped := ""
	for _, name := range sourceOnlyPackages(f) {
		skipped += " --no-install-package " + quote(name)
	}
	// uv checks a cached build backend against its index, which may need a login, unless it is offline.
	found := wheelsFirst(firstOf(sync+" --offline 2>/dev/null", sync), download(" --no-build"+skipped), download(""))
	if requires := workspaceBuildRequirements(f); len(requires) > 0 {
		backends := `uv pip install -q --no-build --target "$(mktemp -d)" -- ` + quote(requires...)
		found.downloads = append(found.downloads, Download{Run: backends, Logins: true})
	}
	for i := range found.downloads {
		found.downloads[i].Cached = true
	}
	return found
}

// sourceOnlyPackages names the locked packages that have no wheel, other than local ones.
func sourceOnlyPackages(f Files) (names []string) {
	lock := readTOML[struct {
		Packages []struct {
			Name   string
			Source struct{ Registry, Git, URL string }
			Wheels []struct{}
		} `toml:"package"`
	}](f, "uv.lock")
	for _, p := range lock.Packages {
		if len(p.Wheels) == 0 && p.Source.Registry+p.Source.Git+p.Source.URL != "" {
			names = append(names, p.Name)
		}
	}
	return names
}

// workspaceBuildRequirements lists what building the project and its members as editable packages takes.
func workspaceBuildRequirements(f Files) (requires []string) {
	seen := map[string]bool{}
	for _, dir := range append([]string{"."}, memberDirs(f, pythonMembers(f))...) {
		build := readPyproject(f.in(dir)).Build
		if strings.HasPrefix(build.Backend, "hatchling") {
			build.Requires = append(build.Requires, "editables") // Hatchling asks for it only once it runs
		}
		for _, requirement := range build.Requires {
			if !seen[requirement] {
				seen[requirement] = true
				requires = append(requires, requirement)
			}
		}
	}
	return requires
}
