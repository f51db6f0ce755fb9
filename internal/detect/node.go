package detect

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

type packageJSON struct {
	Scripts      map[string]string `json:"scripts"`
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

func nodeInstall(f Files) installation {
	p := readPackage(f)
	if len(p.Dependencies)+len(p.Development)+len(p.Optional)+len(p.Peer)+len(p.Workspaces) == 0 && !f.Has("pnpm-workspace.yaml") {
		return installation{}
	}
	// After a download, most installers would take node_modules as complete and never run the dependencies' scripts.
	thenRemove := " && rm -rf node_modules"
	for _, dir := range memberDirs(f, nodeMembers(f)) {
		if !filepath.IsLocal(dir) {
			continue
		}
		thenRemove += " " + quote("./"+dir+"/node_modules")
	}
	// Before version 11, npm runs the prepare scripts of workspaces and git dependencies despite the first flag.
	const npmNoScripts = " --ignore-scripts --script-shell=true"
	manager, locked := p.manager(f)
	install := manager + " install"
	frozen := func(flag string) string {
		if locked {
			return install + " " + flag
		}
		return install
	}
	switch {
	case manager == "npm" && locked:
		install = "npm ci --prefer-offline --no-audit"
		return cachedInstall(install, install+npmNoScripts)
	case manager == "npm":
		install += " --no-package-lock --no-audit"
		return cachedInstall(install+" --prefer-offline", install+npmNoScripts+thenRemove)
	case manager == "pnpm" && locked:
		return cachedInstall(frozen("--frozen-lockfile"), "pnpm fetch --ignore-scripts --ignore-pnpmfile"+thenRemove)
	case manager == "pnpm":
		install += " --no-lockfile"
		return cachedInstall(install+" --prefer-offline", install+" --ignore-scripts --ignore-pnpmfile"+thenRemove)
	case manager == "bun":
		install = frozen("--frozen-lockfile")
		return cachedInstall(install, install+" --ignore-scripts"+thenRemove)
	case isYarnBerry(f):
		install = frozen("--immutable")
		return installation{setup: install, downloads: []Download{{Run: install + " --mode=skip-build", Logins: true, Cached: locked}}}
	}
	install = frozen("--frozen-lockfile")
	return installation{setup: install, downloads: []Download{{Run: install + " --ignore-scripts" + thenRemove, Logins: true, Cached: locked}}}
}

// isYarnBerry reports whether a Yarn project is for version 2 or later.
func isYarnBerry(f Files) bool {
	if f.Has("yarn.lock") {
		return strings.Contains(f.text("yarn.lock"), "__metadata:")
	}
	return !strings.HasPrefix(readPackage(f).Manager, "yarn@1.")
}

func nodeMembers(f Files) []string {
	var workspace struct {
		Packages []string `json:"packages" yaml:"packages"`
	}
	// Nothing is proposed for what does not parse.
	if f.Has("pnpm-workspace.yaml") {
		_ = yaml.Unmarshal([]byte(f.text("pnpm-workspace.yaml")), &workspace)
	} else if listed := readPackage(f).Workspaces; json.Unmarshal(listed, &workspace.Packages) != nil {
		_ = json.Unmarshal(listed, &workspace)
	}
	return workspace.Packages
}

// nodePath finds a local path as the value of any key, which covers overrides and resolutions too.
var nodePath = regexp.MustCompile(`:\s*"(?:file:(?://)?|link:|portal:)([^"]+)"`)

func nodePaths(f Files) []string {
	paths := captured(nodePath, f.text("package.json"))
	p := readPackage(f)
	for _, group := range []map[string]string{p.Dependencies, p.Development, p.Optional} {
		for _, version := range group {
			if strings.HasPrefix(version, "../") || strings.HasPrefix(version, "./") || strings.HasPrefix(version, "/") {
				paths = append(paths, version)
			}
		}
	}
	return paths
}
