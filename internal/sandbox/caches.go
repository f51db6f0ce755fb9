package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"belay/internal/config"
	"belay/internal/problem"
)

// Prepare makes Cache and Temp.
func (p Policy) Prepare() error {
	for _, dir := range []string{p.Cache, p.Temp} {
		if dir == "" {
			continue
		}
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return fmt.Errorf("cannot make a directory for the sandbox: %w", err)
		}
	}
	if err := p.keepMountPoints(); err != nil {
		return fmt.Errorf("cannot make a directory for the sandbox: %w", err)
	}
	// Only what exists can be hidden, and the signing key may be made while a thread runs.
	if dirs, err := config.Dirs(); err == nil && !p.Off {
		_ = os.MkdirAll(dirs.Config, 0o700) // where this fails, no key can be made either
	}
	links := goToolchains()
	for _, mirrors := range p.resolve([]string{filepath.Join(cargoHome(), "config.toml")}) {
		links[filepath.Join("cargo", "config.toml")] = mirrors
	}
	return p.linkIntoCache(links)
}

// keepMountPoints makes the directories that Codex protects in Cache. Otherwise it
// makes and removes them around each command, and breaks one that starts meanwhile.
func (p Policy) keepMountPoints() error {
	if p.Cache == "" || p.Off {
		return nil
	}
	for _, name := range []string{".git", ".codex", ".agents", ".aws"} {
		if err := os.Mkdir(filepath.Join(p.Cache, name), 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

// linkIntoCache lends commands files of the user's, by their name in Cache.
// Commands write there, so no link of theirs may be followed out of it.
func (p Policy) linkIntoCache(links map[string]string) error {
	if p.Cache == "" || len(links) == 0 {
		return nil
	}
	cache, err := os.OpenRoot(p.Cache)
	if err != nil {
		return err
	}
	defer cache.Close()
	for name, target := range links {
		if err = cache.MkdirAll(filepath.Dir(name), 0o700); err == nil {
			err = cache.Symlink(target, name)
		}
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return problem.New(problem.Broken, "cannot prepare the cache %s, which is safe to delete: %w", p.Cache, err)
		}
	}
	return nil
}

// caches points build tools into Cache, since the user's own caches are read-only.
func (p Policy) caches() map[string]string {
	set := map[string]string{}
	if p.Cache == "" {
		return set
	}
	for name, dir := range map[string]string{
		"XDG_CACHE_HOME": "xdg", "GOCACHE": "go-build", "GOMODCACHE": "go-mod", "GOPATH": "go",
		"npm_config_cache": "npm", "npm_package_config_node_gyp_devdir": "node-gyp",
		"pnpm_config_store_dir": "pnpm", "PNPM_HOME": "pnpm-home",
		"YARN_CACHE_FOLDER": "yarn", "YARN_GLOBAL_FOLDER": "yarn-global", "BUN_INSTALL_CACHE_DIR": "bun", "DENO_DIR": "deno",
		"PIP_CACHE_DIR": "pip", "UV_CACHE_DIR": "uv", "POETRY_CACHE_DIR": "poetry", "CARGO_HOME": "cargo",
		"BUNDLE_PATH": "bundle", "BUNDLE_USER_CACHE": "bundle-cache", "COMPOSER_CACHE_DIR": "composer",
		"GRADLE_USER_HOME": "gradle", "NUGET_PACKAGES": "nuget", "CCACHE_DIR": "ccache",
	} {
		set[name] = filepath.Join(p.Cache, dir)
	}
	// Browsers are installed by hand and only read, so they stay where they are.
	if cache, err := os.UserCacheDir(); err == nil {
		set["PLAYWRIGHT_BROWSERS_PATH"] = envOr("PLAYWRIGHT_BROWSERS_PATH", filepath.Join(cache, "ms-playwright"))
	}
	if _, err := os.Stat(filepath.Join(p.Dir, "pnpm-lock.yaml")); err == nil {
		set["npm_config_store_dir"] = set["pnpm_config_store_dir"] // older pnpm reads it, and npm warns of it
	}
	if registry, secret := npmSettings(); secret {
		set["NPM_CONFIG_USERCONFIG"] = filepath.Join(p.Cache, "npmrc") // the user's is hidden
		if registry != "" && os.Getenv("npm_config_registry")+os.Getenv("NPM_CONFIG_REGISTRY") == "" {
			set["npm_config_registry"] = registry
		}
	}
	p.shareGoModules(set)
	return set
}
