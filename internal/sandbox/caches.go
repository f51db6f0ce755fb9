package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"belay/internal/redact"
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
	return p.linkCargoSettings()
}

// linkCargoSettings carries the user's mirrors over to Cargo's home in Cache.
// Commands write there, so no link of theirs may be followed out of it.
func (p Policy) linkCargoSettings() error {
	settings := p.resolve([]string{filepath.Join(cargoHome(), "config.toml")})
	if p.Cache == "" || len(settings) == 0 {
		return nil
	}
	cache, err := os.OpenRoot(p.Cache)
	if err != nil {
		return err
	}
	defer cache.Close()
	if err = cache.MkdirAll("cargo", 0o700); err == nil {
		err = cache.Symlink(settings[0], "cargo/config.toml")
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("cannot prepare the cache %s: %w", p.Cache, err)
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
		"npm_config_cache": "npm", "npm_config_store_dir": "pnpm", "npm_config_devdir": "node-gyp",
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
	if registry, secret := npmSettings(); secret {
		set["NPM_CONFIG_USERCONFIG"] = filepath.Join(p.Cache, "npmrc") // the user's is hidden
		if registry != "" && os.Getenv("npm_config_registry")+os.Getenv("NPM_CONFIG_REGISTRY") == "" {
			set["npm_config_registry"] = registry
		}
	}
	p.shareGoModules(set)
	return set
}

// shareGoModules serves the user's module cache as the first proxy.
func (p Policy) shareGoModules(set map[string]string) {
	settings, _ := os.UserConfigDir()
	saved := assignments(envOr("GOENV", filepath.Join(settings, "go", "env")))
	setting := func(name, fallback string) string { return envOr(name, cmp.Or(saved[name], fallback)) }

	gopath, _, _ := strings.Cut(setting("GOPATH", "~/go"), string(os.PathListSeparator))
	downloads := filepath.Join(setting("GOMODCACHE", filepath.Join(gopath, "pkg", "mod")), "cache", "download")
	next := setting("GOPROXY", "https://proxy.golang.org,direct")
	switch {
	case !p.Network, redact.Credential("", next) && !p.passes("GOPROXY"):
		next = "off"
	case setting("GONOPROXY", setting("GOPRIVATE", "none")) != "none":
		next = "direct" // no public proxy may learn a private module's name
	}
	local := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(downloads), "/")}
	set["GOPROXY"] = local.String() + "," + next
	set["GONOPROXY"] = "none" // private modules come from the user's cache too
	set["GOFLAGS"] = strings.TrimSpace(setting("GOFLAGS", "") + " -modcacherw")
}
