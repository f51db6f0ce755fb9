package detect

import (
	"encoding/json"
	"strings"
)

type packageJSON struct {
	Scripts struct {
		Test string `json:"test"`
	} `json:"scripts"`
	Manager      string            `json:"packageManager"`
	Dependencies map[string]string `json:"dependencies"`
	Development  map[string]string `json:"devDependencies"`
	Optional     map[string]string `json:"optionalDependencies"`
	Peer         map[string]string `json:"peerDependencies"`
	Workspaces   json.RawMessage   `json:"workspaces"`
}

func readPackage(f Files) packageJSON {
	var p packageJSON
	_ = json.Unmarshal([]byte(f.text("package.json")), &p) // nothing is proposed for what does not parse
	return p
}

// manager names the project's package manager, and says whether it has a lock file.
func (p packageJSON) manager(f Files) (name string, locked bool) {
	declared, _, _ := strings.Cut(p.Manager, "@")
	for _, m := range [][]string{
		{"pnpm", "pnpm-lock.yaml"}, {"yarn", "yarn.lock"}, {"bun", "bun.lock", "bun.lockb"}, {"npm", "package-lock.json", "npm-shrinkwrap.json"},
	} {
		if locked := f.hasAny(m[1:]...); m[0] == declared || declared == "" && locked {
			return m[0], locked
		}
	}
	return "npm", false
}

func nodeSetup(f Files) string {
	p := readPackage(f)
	if len(p.Dependencies)+len(p.Development)+len(p.Optional)+len(p.Peer)+len(p.Workspaces) == 0 && !f.Has("pnpm-workspace.yaml") {
		return ""
	}
	switch manager, locked := p.manager(f); {
	case manager == "npm" && locked:
		// The user's own cache needs no network, and no login to a private registry.
		return "npm ci --offline --cache ~/.npm --silent || npm ci --prefer-offline --no-audit"
	case manager == "npm":
		return "npm install --no-package-lock --prefer-offline --no-audit"
	case !locked:
		return manager + " install"
	case manager == "yarn" && strings.Contains(f.text("yarn.lock"), "__metadata:"):
		return "yarn install --immutable"
	default:
		return manager + " install --frozen-lockfile"
	}
}

func nodeCheck(f Files) string {
	p := readPackage(f)
	if p.Scripts.Test == "" || strings.Contains(p.Scripts.Test, "no test specified") {
		return ""
	}
	manager, _ := p.manager(f)
	if manager == "bun" {
		return "bun run test" // `bun test` is Bun's own runner
	}
	return manager + " test"
}
