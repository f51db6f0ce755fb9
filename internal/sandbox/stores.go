package sandbox

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// credentialStores lists where programs keep logins, whether or not they exist.
// Few are ever in a sandbox's view. They are hidden in case a toolchain, or a
// directory that the user has opened, holds one.
func credentialStores() []string {
	var paths []string
	for rel := range strings.FieldsSeq(`.ssh .aws .azure .gnupg .git-credentials .kube .docker/config.json .pypirc .pgpass .my.cnf
		.vault-token .password-store .oci .s3cfg .gem/credentials .local/share/gem/credentials .terraform.d/credentials.tfrc.json
		.local/share/keyrings Library/Keychains .cache/huggingface/token .claude/.credentials.json .gemini/oauth_creds.json
		.bash_history .zsh_history .gradle/gradle.properties .m2/settings.xml
		.config/gh .config/hub .config/glab-cli .config/gcloud .config/doctl .config/op .config/rclone .config/sops
		.config/github-copilot .config/git/credentials .config/containers/auth.json`) {
		paths = append(paths, inUserHome(rel))
	}
	for _, rel := range loginFiles {
		paths = append(paths, inUserHome(rel))
	}
	// Codex's settings may hold keys, and its shell snapshots hold the whole environment.
	for name := range strings.FieldsSeq("auth.json .credentials.json .env secrets config.toml shell_snapshots history.jsonl sessions") {
		paths = append(paths, filepath.Join(CodexHome(), name))
	}
	for name := range strings.FieldsSeq(`GH_CONFIG_DIR GNUPGHOME KUBECONFIG CLOUDSDK_CONFIG AZURE_CONFIG_DIR
		AWS_SHARED_CREDENTIALS_FILE GOOGLE_APPLICATION_CREDENTIALS DOCKER_CONFIG`) {
		paths = append(paths, filepath.SplitList(os.Getenv(name))...)
	}
	// Root can read these, and /etc is in every sandbox.
	return append(paths, strings.Fields("/etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/ssh /etc/ssl/private /etc/apt/auth.conf.d")...)
}

// CodexHome is where the user's Codex keeps its files.
func CodexHome() string { return envOr("CODEX_HOME", "~/.codex") }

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
