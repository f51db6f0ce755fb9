package sandbox

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"belay/internal/config"
	"belay/internal/redact"
)

// credentialStores lists where programs keep logins, whether or not they exist.
func credentialStores() []string {
	var paths []string
	add := func(dir, names string) {
		for name := range strings.FieldsSeq(names) {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	add("~", `.ssh .aws .azure .gnupg .netrc .git-credentials .kube .docker/config.json .pypirc .pgpass .my.cnf
		.vault-token .password-store .oci .s3cfg .gem/credentials .terraform.d/credentials.tfrc.json
		.local/share/keyrings Library/Keychains .cache/huggingface/token .claude/.credentials.json
		.gemini/oauth_creds.json .bash_history .zsh_history .codex/auth.json .gradle/gradle.properties`)
	for _, dir := range []string{"~/.config", envOr("XDG_CONFIG_HOME", "~/.config")} {
		add(dir, "gh hub glab-cli gcloud doctl op rclone sops github-copilot git/credentials containers/auth.json pypoetry/auth.toml")
	}
	if dirs, err := config.Dirs(); err == nil {
		paths = append(paths, dirs.Config) // the signing key
	}
	add(cargoHome(), "credentials credentials.toml")
	// Codex's settings may hold keys, and its shell snapshots hold the whole environment.
	add(CodexHome(), "auth.json .credentials.json .env secrets config.toml shell_snapshots")
	for name := range strings.FieldsSeq(`GH_CONFIG_DIR GNUPGHOME KUBECONFIG NETRC CLOUDSDK_CONFIG AZURE_CONFIG_DIR
		AWS_SHARED_CREDENTIALS_FILE GOOGLE_APPLICATION_CREDENTIALS`) {
		paths = append(paths, filepath.SplitList(os.Getenv(name))...)
	}
	if dir := os.Getenv("DOCKER_CONFIG"); dir != "" {
		add(dir, "config.json")
	}
	if _, secret := npmSettings(); secret {
		paths = append(paths, npmrc())
	}
	return paths
}

func envOr(name, fallback string) string { return expandHome(cmp.Or(os.Getenv(name), fallback)) }

// CodexHome is where the user's Codex keeps its files.
func CodexHome() string { return envOr("CODEX_HOME", "~/.codex") }
func cargoHome() string { return envOr("CARGO_HOME", "~/.cargo") }
func npmrc() string     { return envOr("NPM_CONFIG_USERCONFIG", "~/.npmrc") }

// npmSettings gives the user's registry, and whether the file also holds a login.
func npmSettings() (registry string, secret bool) {
	for name, value := range assignments(npmrc()) {
		if redact.Credential(name, value) {
			secret = true
		} else if name == "registry" {
			registry = value
		}
	}
	return registry, secret
}

// assignments reads a file of NAME=value lines. A missing file has none.
func assignments(path string) map[string]string {
	data, _ := os.ReadFile(path)
	values := map[string]string{}
	for line := range strings.Lines(string(data)) {
		if name, value, ok := strings.Cut(line, "="); ok {
			values[strings.TrimSpace(name)] = strings.TrimSpace(value)
		}
	}
	return values
}

// CodexKeys names the variables from which the user's Codex takes its keys.
func CodexKeys() []string {
	type service struct {
		Key     string            `toml:"env_key"`
		Token   string            `toml:"bearer_token_env_var"`
		Headers map[string]string `toml:"env_http_headers"`
	}
	var settings struct {
		Providers map[string]service `toml:"model_providers"`
		Servers   map[string]service `toml:"mcp_servers"`
	}
	data, _ := os.ReadFile(filepath.Join(CodexHome(), "config.toml"))
	_ = toml.Unmarshal(data, &settings) // Codex itself reports a broken file
	var names []string
	for _, services := range []map[string]service{settings.Providers, settings.Servers} {
		for _, s := range services {
			names = slices.AppendSeq(append(names, s.Key, s.Token), maps.Values(s.Headers))
		}
	}
	return names
}
