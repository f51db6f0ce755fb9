package sandbox

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"belay/internal/redact"
)

// settingsFiles tell package managers where their registries are, and may also
// hold logins. A sandbox gets copies without those. Paths are relative to HOME.
var settingsFiles = strings.Fields(`.npmrc .yarnrc .yarnrc.yml .bunfig.toml .config/pnpm/rc .config/pnpm/config.yaml
	.config/pip/pip.conf .pip/pip.conf .config/uv/uv.toml .config/pypoetry/config.toml .config/pdm/config.toml
	.cargo/config.toml .cargo/config .bundle/config .gemrc .config/go/env .config/mise/config.toml`)

// loginFiles hold nothing but logins to registries.
var loginFiles = strings.Fields(`.netrc .config/pnpm/auth.ini .config/pypoetry/auth.toml .cargo/credentials.toml .cargo/credentials
	.config/composer/auth.json .composer/auth.json .local/share/uv/credentials/credentials.toml`)

// installVariables choose what is installed, or for which toolchain, and belong to no one package manager.
var installVariables = strings.Fields(`NODE_ENV MIX_ENV RAILS_ENV PYENV_VERSION RBENV_VERSION RUSTUP_TOOLCHAIN`)

// projectSettings may name a variable that holds a login.
var projectSettings = []string{".npmrc", ".yarnrc.yml"}

var (
	urlLogin    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`://[^/\s"']*@`) })
	variableUse = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{(\w+)`) })
)

// isRegistryVariable reports whether a variable configures a package manager.
func isRegistryVariable(name string) bool {
	name = strings.ToUpper(name)
	return slices.ContainsFunc([]string{
		"NPM_", "PNPM_", "YARN_", "NODE_AUTH_TOKEN", "COREPACK_NPM_", "BUN_", "PIP_", "UV_", "POETRY_", "PDM_",
		"CARGO_REGISTR", "BUNDLE_", "COMPOSER_AUTH", "GOPROXY",
	}, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// withoutURLLogins keeps the hosts of the URLs in s. Dropping a private
// registry's URL would have a package manager look in the public one.
func withoutURLLogins(s string) string { return urlLogin().ReplaceAllString(s, "://") }

// withoutLogins drops each line of a settings file that sets a credential.
func withoutLogins(settings string) string {
	var kept strings.Builder
	for line := range strings.Lines(settings) {
		if line = withoutURLLogins(line); !setsCredential(line) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

// setsCredential judges a line by all its words that come before a value.
func setsCredential(line string) bool {
	words := strings.Fields(line)
	if len(words) == 0 {
		return false
	}
	names := words[0]
	if end := strings.LastIndexByte(strings.TrimRight(line, "= \"'\r\n"), '='); end >= 0 {
		names = line[:end]
	}
	// Bundler names a login after its host, and Yarn has npmAuthIdent.
	bundlerLogin := strings.HasPrefix(names, "BUNDLE_") && strings.Contains(names, "__") && strings.Count(line, ":") > 1 && !strings.Contains(line, "://")
	return redact.Credential(names, "") || strings.Contains(names, "AuthIdent") || bundlerLogin
}

// withLoginsApart moves each login in a registry's URL to a setting of its own in an
// .npmrc. npm would otherwise cache its answers under a URL that setup does not have.
func withLoginsApart(npmrc string) string {
	var out strings.Builder
	for line := range strings.Lines(npmrc) {
		name, value, _ := strings.Cut(line, "=")
		if strings.Contains(value, "${") {
			value = os.ExpandEnv(value)
		}
		registry, err := url.Parse(strings.Trim(value, " \"'\r\n"))
		if err != nil || registry.User == nil || !strings.HasSuffix(strings.TrimSpace(name), "registry") {
			out.WriteString(line)
			continue
		}
		password, _ := registry.User.Password()
		login := base64.StdEncoding.EncodeToString([]byte(registry.User.Username() + ":" + password))
		registry.User = nil
		fmt.Fprintf(&out, "%s=%s\n//%s%s/:_auth=%q\n", name, registry, registry.Host, strings.TrimSuffix(registry.Path, "/"), login)
	}
	return out.String()
}

// registryFiles gives the content of the user's registry files by their paths in HOME.
func registryFiles(logins bool) map[string]string {
	files := map[string]string{}
	for _, rel := range slices.Concat(settingsFiles, loginFiles) {
		switch data, err := os.ReadFile(inUserHome(rel)); {
		case err != nil:
		case logins && rel == ".npmrc":
			files[rel] = withLoginsApart(string(data))
		case logins:
			files[rel] = string(data)
		case !slices.Contains(loginFiles, rel):
			files[rel] = withoutLogins(string(data))
		}
	}
	return files
}

// namedVariables lists the variables that the user's and the checkout's registry settings use.
func namedVariables(checkout string) (names []string) {
	for _, rel := range projectSettings {
		for _, file := range []string{inUserHome(rel), filepath.Join(checkout, rel)} {
			data, _ := os.ReadFile(file) // Most of these files do not exist.
			for _, use := range variableUse().FindAllSubmatch(data, -1) {
				names = append(names, string(use[1]))
			}
		}
	}
	return names
}

// HasLogins reports whether Policy.Logins would give commands anything more.
func HasLogins(checkout string) bool {
	public, named := registryFiles(false), namedVariables(checkout)
	for rel, content := range registryFiles(true) {
		if content != public[rel] {
			return true
		}
	}
	return slices.ContainsFunc(os.Environ(), func(pair string) bool {
		name, value, _ := strings.Cut(pair, "=")
		return redact.Credential(name, value) && (isRegistryVariable(name) || slices.Contains(named, name))
	})
}

// InstallSettings describes the user's files and variables that can change what a
// package manager installs. It leaves out logins, which cannot.
func InstallSettings() string {
	var variables []string
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		value = withoutURLLogins(value)
		if (isRegistryVariable(name) || slices.Contains(installVariables, name)) && !redact.Credential(name, value) {
			variables = append(variables, name+"="+value)
		}
	}
	slices.Sort(variables)
	return fmt.Sprint(variables, registryFiles(false))
}
