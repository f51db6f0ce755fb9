package sandbox

import (
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/fsutil"
	"belay/internal/redact"
)

// places are a sandbox's directories, as its commands see them.
type places struct{ dir, home, cache, temp string }

// cacheVariables point package managers into ~/.cache, the only part of HOME
// that can outlast a sandbox. Each value is relative to it.
var cacheVariables = map[string]string{
	"XDG_CACHE_HOME": "", "GOCACHE": "go-build", "GOMODCACHE": "go-mod",
	"npm_config_cache": "npm", "npm_package_config_node_gyp_devdir": "node-gyp", "pnpm_config_store_dir": "pnpm-store",
	"YARN_CACHE_FOLDER": "yarn", "YARN_GLOBAL_FOLDER": "yarn-global", "BUN_INSTALL_CACHE_DIR": "bun", "DENO_DIR": "deno",
	"COREPACK_HOME": "corepack", "PIP_CACHE_DIR": "pip", "UV_CACHE_DIR": "uv", "UV_PYTHON_INSTALL_DIR": "uv-python",
	"POETRY_CACHE_DIR": "poetry", "BUNDLE_PATH": "bundle", "BUNDLE_USER_CACHE": "bundle-cache", "COMPOSER_CACHE_DIR": "composer",
	"GRADLE_USER_HOME": "gradle", "NUGET_PACKAGES": "nuget", "HEX_HOME": "hex", "CCACHE_DIR": "ccache",
}

// hostVariables are about the user's terminal, or name files of theirs that the sandbox replaces with its own.
var hostVariables = strings.Fields(`XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME CARGO_HOME CARGO_TARGET_DIR GOENV GOTMPDIR
	NPM_CONFIG_USERCONFIG NPM_CONFIG_CACHE NETRC PNPM_HOME BASH_ENV ENV OLDPWD FORCE_COLOR CLICOLOR_FORCE`)

// offlineVariables have package managers install from their caches, and not wait for a network.
var offlineVariables = map[string]string{
	"npm_config_offline": "true", "pnpm_config_offline": "true", "YARN_ENABLE_NETWORK": "0",
	"CARGO_NET_OFFLINE": "true", "PIP_NO_INDEX": "1",
}

// environment is a set of variables by name.
type environment map[string]string

func (e environment) pairs() []string {
	pairs := make([]string, 0, len(e))
	for _, name := range slices.Sorted(maps.Keys(e)) {
		pairs = append(pairs, name+"="+e[name])
	}
	return pairs
}

// environ gives the whole environment of p's commands.
func (p Policy) environ(at places) []string {
	env := p.inherited(at)
	own := environment{
		"TMPDIR": at.temp, "TMP": at.temp, "TEMP": at.temp, "GOBIN": filepath.Join(at.home, ownBin),
		// Python would leave compiled files beside the source, to land with the change where no rule ignores them.
		"PYTHONDONTWRITEBYTECODE":    "1",
		"npm_config_update_notifier": "false",
		"UV_LINK_MODE":               "copy", // uv warns when it cannot link from its cache, which is another mount.
	}
	if !p.Network && (p.Setup || !p.Off) {
		own["UV_OFFLINE"] = "1" // In a new worktree `uv run` builds the project again, and would ask the index for its backend.
	}
	if !p.Off && !p.UnixSockets {
		own["XDG_RUNTIME_DIR"] = at.temp
	}
	for name, dir := range cacheVariables {
		own[name] = filepath.Join(at.cache, dir)
	}
	if p.usesPnpm() {
		// Older pnpm reads this, and npm warns of it.
		own["npm_config_store_dir"], own["PNPM_HOME"] = own["pnpm_config_store_dir"], filepath.Join(at.cache, "pnpm-home")
	}
	if p.Setup {
		own["npm_config_prefer_offline"] = "true"
		own["PIP_FIND_LINKS"] = strings.TrimSpace(env["PIP_FIND_LINKS"] + " " + fileURL(filepath.Join(at.cache, wheelDir)))
		if !p.Network {
			maps.Copy(own, offlineVariables)
		}
	}
	p.setGoVariables(own)
	for name, value := range own {
		if _, inherited := env[name]; !inherited || !p.Passes(name) || name == "TMPDIR" {
			env[name] = value
		}
	}
	env["HOME"], env["PWD"] = at.home, at.dir
	p.extendPath(env, at)
	for _, pair := range p.Env {
		name, value, _ := strings.Cut(pair, "=")
		env[name] = value
	}
	return env.pairs()
}

// inherited gives belay's own environment without credentials, and with paths
// into the checkout leading to where commands see the worktree.
func (p Policy) inherited(at places) environment {
	env, keys, named := environment{}, CodexKeys(), namedVariables(p.Checkout)
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		forRegistry := isRegistryVariable(name) || slices.Contains(named, name)
		if forRegistry && !p.Logins && !p.Passes(name) {
			value = withoutURLLogins(value)
		}
		switch {
		case p.Passes(name), p.Logins && forRegistry && redact.Credential(name, value):
		case redact.Credential(name, value), slices.Contains(keys, name):
			if !slices.Contains(named, name) {
				continue
			}
			value = "" // Yarn refuses settings that name a variable which is not set.
		case strings.HasPrefix(name, "GIT_"), strings.HasPrefix(name, "CODEX_"),
			!p.Off && slices.Contains(hostVariables, name),
			!p.Off && !p.Network && strings.HasSuffix(strings.ToUpper(name), "_PROXY"):
			continue
		}
		env[name] = p.redirect(value, at.dir)
	}
	return env
}

// redirect rewrites each path in a value that leads into the checkout, even
// through a link, so that it leads into dir.
func (p Policy) redirect(value, dir string) string {
	if p.Checkout == "" || !strings.Contains(value, "/") {
		return value
	}
	parts := filepath.SplitList(value)
	for i, part := range parts {
		if location := realPath(part); !fsutil.Within(p.Checkout, part) && fsutil.Within(p.Checkout, location) {
			part = location
		}
		if fsutil.Within(p.Checkout, part) {
			parts[i] = dir + part[len(p.Checkout):]
		} else {
			parts[i] = strings.ReplaceAll(part, "="+p.Checkout+"/", "="+dir+"/") // as in NODE_OPTIONS
		}
	}
	return strings.Join(parts, string(os.PathListSeparator))
}

// extendPath puts the worktree's Python environments first on PATH, and what setup installed with Go last.
func (p Policy) extendPath(env environment, at places) {
	var venvs []string
	if fsutil.Exists(filepath.Join(p.Dir, ".venv", "pyvenv.cfg")) {
		venvs = append(venvs, ".venv")
	}
	for _, layer := range p.Layers {
		if path.Base(layer.Path) == ".venv" && !slices.Contains(venvs, layer.Path) {
			venvs = append(venvs, layer.Path)
		}
	}
	var dirs []string
	for _, venv := range venvs {
		dirs = append(dirs, filepath.Join(at.dir, venv, "bin"))
	}
	if len(venvs) > 0 {
		env["VIRTUAL_ENV"] = filepath.Join(at.dir, venvs[0])
	} else if p.Setup {
		// Poetry and PDM would install into the user's own environment, which is read-only.
		delete(env, "VIRTUAL_ENV")
		delete(env, "CONDA_DEFAULT_ENV")
	}
	dirs = append(append(dirs, filepath.SplitList(env["PATH"])...), filepath.Join(at.home, ownBin))
	env["PATH"] = strings.Join(dirs, string(os.PathListSeparator))
}

// usesPnpm opens no subdirectory, which would count as one that setup has read.
func (p Policy) usesPnpm() bool {
	entries, _ := os.ReadDir(p.Dir) // A worktree that cannot be read fails when the sandbox starts.
	return hasAny(p.Dir, "pnpm-lock.yaml", "pnpm-workspace.yaml") ||
		slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return hasAny(filepath.Join(p.Dir, e.Name()), "pnpm-lock.yaml") })
}

func fileURL(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}
