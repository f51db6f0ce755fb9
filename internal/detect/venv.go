package detect

import _ "embed"

// venvKind says which virtual environment a Python project is installed in.
// Commands find the .venv at the repository's root on their PATH once it exists.
type venvKind int

const (
	noVenv     venvKind = iota
	sharedVenv          // the root's, which makeVenv creates
	ownVenv             // one that the project's tool creates in its directory
)

//go:embed venv.py
var venvProgram string

// makeVenv is the command that creates the root's .venv and puts it first on PATH.
func makeVenv() string {
	return "python3 -c " + quote(venvProgram) + ` && PATH="$PWD/.venv/bin:$PATH"`
}

// linkVenv is the command that makes a subdirectory's .venv the root's too. That
// is a directory of links, since a single link could not hold a .gitignore.
func linkVenv(dir string) string {
	return "mkdir .venv && cd .venv && ln -s " + quote("../"+dir+"/.venv") + "/* . && echo '*' >.gitignore"
}
