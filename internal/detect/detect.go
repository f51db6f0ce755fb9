// Package detect proposes setup commands, downloads and checks from a repository's files.
package detect

// ecosystem is what belay knows about one language's tools. Each function is
// given the files of one directory, and may be nil.
type ecosystem struct {
	manifests []string                 // any of these makes a directory a project
	install   func(Files) installation // zero if there is nothing to install
	check     func(Files) string
	members   func(Files) []string // globs for its workspace's directories; one that starts with ! excludes
	paths     func(Files) []string // the local dependencies that its manifests name
}

func ecosystems() []ecosystem {
	return []ecosystem{
		{[]string{"go.mod", "go.work"}, goInstall, goCheck, goMembers, goPaths},
		{[]string{"package.json"}, nodeInstall, nodeCheck, nodeMembers, nodePaths},
		{pythonManifests(), pythonInstall, pythonCheck, pythonMembers, pythonPaths},
		{[]string{"Cargo.toml"}, cargoInstall, given("Cargo.toml", "cargo test"), cargoMembers, cargoPaths},
		{[]string{"Gemfile"}, rubyInstall, rubyCheck, nil, rubyPaths},
		{[]string{"composer.json", "composer.lock"}, phpInstall, phpCheck, nil, phpPaths},
		{[]string{"mix.exs", "mix.lock"}, elixirInstall, given("mix.exs", "mix test"), nil, elixirPaths},
	}
}

func given(file, command string) func(Files) string {
	return func(f Files) string {
		if f.Has(file) {
			return command
		}
		return ""
	}
}

// Setup lists the commands that install the dependencies of a whole repository.
func Setup(f Files) []string { return Find(f, Usage{}).Setup() }

// Checks lists the commands that seem to run the tests of the project at the root.
func Checks(f Files) []string {
	var commands []string
	for _, e := range ecosystems() {
		if command := e.check(f); command != "" {
			commands = append(commands, command)
		}
	}
	if commands == nil {
		return makeChecks(f)
	}
	return commands
}
