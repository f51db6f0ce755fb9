package detect

import (
	"slices"
	"strings"
)

// Download is a command that fetches dependencies, so that setup then needs
// neither logins nor the network. It runs from the repository's root.
type Download struct {
	Run    string `json:"run"`
	Logins bool   `json:"logins,omitempty"` // it runs no install script or build, so it may have the user's registry logins
	Cached bool   `json:"cached,omitempty"` // setup on the base leaves in the cache all that this would fetch
}

// String describes the download for people.
func (d Download) String() string {
	s := Label(d.Run)
	if d.Logins {
		s += " (with logins)"
	}
	if d.Cached {
		s += " (cached)"
	}
	return s
}

// installation is how one project's dependencies are installed. Its commands run in the project's directory.
type installation struct {
	setup     string
	downloads []Download
	venv      venvKind
}

// cachedInstall is the installation of a tool whose cache serves it offline.
func cachedInstall(setup, download string) installation {
	return installation{setup: setup, downloads: []Download{{Run: download, Logins: true, Cached: true}}}
}

// Setup lists the commands that install the projects' dependencies in a new worktree.
func (p Projects) Setup() []string {
	var commands []string
	rootHasVenv := slices.ContainsFunc(p.list, func(project project) bool {
		return project.venv == sharedVenv || project.venv == ownVenv && project.dir == "."
	})
	for _, project := range p.list {
		switch {
		case project.setup == "":
		case project.venv == sharedVenv:
			commands = append(commands, makeVenv()+" && "+inDirectory(project.dir, project.setup))
		case project.venv == ownVenv && !rootHasVenv:
			commands = append(commands, inDirectory(project.dir, project.setup), linkVenv(project.dir))
			rootHasVenv = true
		default:
			commands = append(commands, unbraced(inDirectory(project.dir, project.setup)))
		}
	}
	return commands
}

// Downloads lists the downloads that go with Setup, in the order in which they must run.
func (p Projects) Downloads() []Download {
	var all []Download
	for _, project := range p.list {
		for _, d := range project.downloads {
			d.Run = inDirectory(project.dir, d.Run)
			all = append(all, d)
		}
	}
	return all
}

// Label is a command as people are shown it, with belay's own programs and pip's several tries not spelled out.
func Label(command string) string {
	return strings.NewReplacer(makeVenv(), "<belay's venv.py>", fetchWheels(), "<belay's wheels.py>").Replace(shortenPip(command))
}

// Labels is Label for each command.
func Labels(commands []string) []string {
	labels := make([]string, len(commands))
	for i, command := range commands {
		labels[i] = Label(command)
	}
	return labels
}
