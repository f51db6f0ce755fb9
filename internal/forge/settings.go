package forge

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"belay/internal/proc"
)

// site is a server that belay or one of the user's settings knows, with the token that the
// same setting has for it. No token is ever looked up apart from its server.
type site struct {
	kind    Kind
	server  address
	sshHost string // another hostname by which SSH reaches the server

	source string // where the token comes from, for messages
	// token is nil if the setting has none. With renew it is asked for a newer one.
	token func(ctx context.Context, renew bool) string
}

// knownSites lists the sites, with the preferred token of each server first.
func knownSites() []site {
	glab := readGlabSettings()
	var sites []site
	// A variable holds a token for one server only, which other variables name.
	variables := func(kind Kind, server string, names ...string) {
		for _, name := range names {
			sites = addSite(sites, server, site{kind: kind, source: name, token: fixedToken(os.Getenv(name))})
		}
	}
	ghHost := os.Getenv("GH_HOST")
	actionsServer := cmp.Or(os.Getenv("GITHUB_SERVER_URL"), "github.com")
	actionsKind := GitHub
	if firstSet("GITEA_ACTIONS", "FORGEJO_ACTIONS") != "" {
		actionsKind = Gitea // its runner sets GitHub's variables
	}
	if server, _ := parseServer(ghHost); strings.HasSuffix(server.hostname, ".ghe.com") {
		variables(GitHub, ghHost, "GH_TOKEN", "GITHUB_TOKEN")
	} else {
		variables(actionsKind, actionsServer, "GH_TOKEN", "GITHUB_TOKEN")
		if server.hostname != "github.com" {
			variables(GitHub, ghHost, "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")
		}
	}
	variables(GitLab, cmp.Or(firstSet("GITLAB_HOST", "GITLAB_URI", "GL_HOST", "CI_SERVER_URL"), glab.Host, "gitlab.com"),
		"GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN")
	variables(Gitea, firstSet("GITEA_HOST", "GITEA_URL", "GITEA_SERVER_URL", "GITEA_INSTANCE_URL"), "GITEA_TOKEN")
	variables(Gitea, firstSet("FORGEJO_HOST", "FORGEJO_URL", "FORGEJO_SERVER_URL"), "FORGEJO_TOKEN")

	sites = slices.Concat(sites, ghSites(), glab.sites(), teaSites())
	sites = addSite(sites, "github.com", ghSite("github.com"))
	sites = addSite(sites, "github.com", site{kind: GitHub, sshHost: "ssh.github.com"})
	sites = addSite(sites, "gitlab.com", site{kind: GitLab, sshHost: "altssh.gitlab.com"})
	sites = addSite(sites, "gitea.com", site{kind: Gitea})
	return addSite(sites, "codeberg.org", site{kind: Gitea})
}

// addSite ignores a server that is empty or malformed.
func addSite(sites []site, server string, s site) []site {
	var ok bool
	if s.server, ok = parseServer(server); !ok {
		return sites
	}
	return append(sites, s)
}

func firstSet(names ...string) string {
	for _, name := range names {
		if value := os.Getenv(name); value != "" {
			return value
		}
	}
	return ""
}

func fixedToken(token string) func(context.Context, bool) string {
	return func(context.Context, bool) string { return strings.TrimSpace(token) }
}

func ghSites() (sites []site) {
	hosts := readSettings[map[string]struct{}](os.Getenv("GH_CONFIG_DIR"), "hosts.yml", "gh", "GitHub CLI")
	for _, host := range slices.Sorted(maps.Keys(hosts)) {
		if host != "github.com" {
			sites = addSite(sites, host, ghSite(host))
		}
	}
	return sites
}

func ghSite(host string) site {
	return site{kind: GitHub, source: "gh's login", token: func(ctx context.Context, _ bool) string {
		return programOutput(ctx, "gh", "auth", "token", "--hostname", host)
	}}
}

type glabSettings struct {
	Host  string `yaml:"host"`
	Hosts map[string]struct {
		Token       string `yaml:"token"`
		APIHost     string `yaml:"api_host"`
		APIProtocol string `yaml:"api_protocol"`
		Subfolder   string `yaml:"subfolder"`
		SSHHost     string `yaml:"ssh_host"`
	} `yaml:"hosts"`
}

func readGlabSettings() glabSettings {
	return readSettings[glabSettings](os.Getenv("GLAB_CONFIG_DIR"), "config.yml", "glab-cli")
}

func (g glabSettings) sites() (sites []site) {
	for _, host := range slices.Sorted(maps.Keys(g.Hosts)) {
		entry := g.Hosts[host]
		token := func(ctx context.Context, renew bool) string {
			if renew {
				programOutput(ctx, "glab", "auth", "status", "--hostname", host) // glab renews an OAuth token when it uses one
			}
			if token := readGlabSettings().Hosts[host].Token; token != "" {
				return token
			}
			return programOutput(ctx, "glab", "config", "get", "token", "--host", host) // the token may be in a keyring
		}
		named, _ := parseServer(host)
		server := cmp.Or(entry.APIProtocol, "https") + "://" + cmp.Or(entry.APIHost, host) + "/" + entry.Subfolder
		sites = addSite(sites, server, site{kind: GitLab, sshHost: cmp.Or(entry.SSHHost, named.hostname), source: "glab's login", token: token})
	}
	return sites
}

func teaSites() (sites []site) {
	type settings struct {
		Logins []struct {
			URL     string `yaml:"url"`
			Token   string `yaml:"token"`
			SSHHost string `yaml:"ssh_host"`
		} `yaml:"logins"`
	}
	for _, login := range readSettings[settings]("", "config.yml", "tea").Logins {
		ssh, _ := parseServer(login.SSHHost)
		sites = addSite(sites, login.URL, site{kind: Gitea, sshHost: ssh.hostname, source: "tea's login", token: fixedToken(login.Token)})
	}
	return sites
}

// readSettings reads another program's YAML file from dir, or else from the usual places under
// one of its names. A file that is absent or malformed counts as empty.
func readSettings[T any](dir, file string, names ...string) (settings T) {
	dirs := []string{dir}
	if dir == "" {
		home, _ := os.UserHomeDir()
		native, _ := os.UserConfigDir()
		for _, parent := range []string{cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), native, os.Getenv("LOCALAPPDATA")} {
			for _, name := range names {
				dirs = append(dirs, filepath.Join(parent, name))
			}
		}
	}
	for _, dir := range dirs {
		// A relative path would let the checkout supply the settings.
		if !filepath.IsAbs(dir) {
			continue
		}
		if data, err := os.ReadFile(filepath.Join(dir, file)); err == nil {
			_ = yaml.Unmarshal(data, &settings) // the error could quote a token
			break
		}
	}
	return settings
}

// programOutput gives what a program prints, or "" if it fails. The program gets no token by a variable,
// because gh and glab would print that one whichever host they were asked about.
func programOutput(ctx context.Context, args ...string) string {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	env := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return strings.HasSuffix(strings.ToUpper(name), "_TOKEN")
	})
	home, _ := os.UserHomeDir()
	out, err := proc.Output(ctx, proc.Cmd{Args: args, Dir: home, Env: append(env, "GLAB_CHECK_UPDATE=false", "GH_NO_UPDATE_NOTIFIER=1")})
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(out))
}

// loginCommands are the ways to give belay a token for a server.
func loginCommands(kind Kind, server address) []string {
	switch {
	case kind == GitLab:
		return []string{"glab auth login --hostname " + server.host(), "export GITLAB_HOST=" + server.String() + " GITLAB_TOKEN=TOKEN"}
	case kind == Gitea:
		return []string{"tea login add --url " + server.String(), "export GITEA_HOST=" + server.String() + " GITEA_TOKEN=TOKEN"}
	case isGitHubCloud(server):
		return []string{"gh auth login --hostname " + server.host(), "export GH_HOST=" + server.host() + " GH_TOKEN=TOKEN"}
	}
	return []string{"gh auth login --hostname " + server.host(), "export GH_HOST=" + server.String() + " GH_ENTERPRISE_TOKEN=TOKEN"}
}
