package forge_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"belay/internal/forge"
	. "belay/internal/git/gittest"
)

// userFiles runs a script in a new directory of settings, which is also first on PATH.
func userFiles(t *testing.T, script string) {
	dir := t.TempDir()
	Sh(t, dir, script)
	t.Setenv("HOME", dir)
	t.Setenv("XDG_CONFIG_HOME", dir)
	t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
}

// These remotes are all known by name, so nothing is sent to them.
func TestLocate(t *testing.T) {
	userFiles(t, `put gh/hosts.yml 'ghe.test:\n  user: ann\n'
		put glab-cli/config.yml 'hosts:\n  lab.test:\n    api_host: lab.test:8443\n    subfolder: git\n'
		put tea/config.yml 'logins:\n- url: http://tea.test:3000/code/\n  ssh_host: ssh.tea.test:2222\n'
		put ssh '#!/bin/sh\necho hostname ghe.test'; chmod +x ssh`)
	for remote, want := range map[string]string{
		"https://ann:secret@GitHub.com:443/o/r.git/": "GitHub https://github.com o/r",
		"git@github.com:o/r.git":                     "GitHub https://github.com o/r",
		"ssh://git@ssh.github.com:443/o/r":           "GitHub https://github.com o/r",
		"gitlab.com:a/b/c/r.git":                     "GitLab https://gitlab.com a/b/c/r",
		"git+ssh://git@codeberg.org/o/r.git":         "Gitea https://codeberg.org o/r",
		"git@an-alias:o/r":                           "GitHub https://ghe.test o/r",
		"https://lab.test:8443/git/a/b/r":            "GitLab https://lab.test:8443/git a/b/r",
		"ssh://git@lab.test:2222/a/b/r.git":          "GitLab https://lab.test:8443/git a/b/r",
		"http://tea.test:3000/code/o/r.git":          "Gitea http://tea.test:3000/code o/r",
		"ssh://git@ssh.tea.test:2222/o/r.git":        "Gitea http://tea.test:3000/code o/r",
	} {
		repo := Must(forge.Locate(t.Context(), remote))
		Equal(t, fmt.Sprint(repo.Kind, " ", repo.Server, " ", repo.Path), want)
	}
}

func TestUnknownForgeGetsNoLogin(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		Equal(t, r.Header.Get("Authorization"), "")
		http.NotFound(w, r)
	}))
	defer server.Close()
	t.Setenv("GITEA_TOKEN", "secret")
	for _, remote := range []string{strings.Replace(server.URL, "//", "//ann:secret@", 1) + "/o/r", server.URL + "/o/../r", "/srv/r.git", "../a:b", `C:\o\r`, "file:///o/r", ""} {
		_, err := forge.Locate(t.Context(), remote)
		wantError(t, err, forge.ErrUnknownForge)
		Equal(t, strings.Contains(err.Error(), "secret"), false)
	}
}

// Open sends no request.
func TestTokenIsForOneServerOnly(t *testing.T) {
	userFiles(t, `put gh '#!/bin/sh\necho "$GH_TOKEN$GH_ENTERPRISE_TOKEN"'; chmod +x gh; put cli/hosts.yml 'other.test: {}'`)
	t.Setenv("GH_CONFIG_DIR", os.Getenv("HOME")+"/cli")
	for _, name := range []string{"GH_TOKEN", "GH_ENTERPRISE_TOKEN", "GITLAB_TOKEN", "GITEA_TOKEN", "FORGEJO_TOKEN"} {
		t.Setenv(name, "secret")
	}
	t.Setenv("GH_HOST", "own.test")
	t.Setenv("GITLAB_HOST", "own.test")
	for _, kind := range []forge.Kind{forge.GitHub, forge.GitLab, forge.Gitea} {
		for _, server := range []string{"https://other.test", "https://own.test:8443", "http://own.test", "https://gitlab.com", "https://codeberg.org"} {
			_, err := forge.Open(t.Context(), forge.Repo{Kind: kind, Server: server, Path: "o/r"}, forge.Options{})
			wantError(t, err, forge.ErrNoToken)
		}
	}
	Must(forge.Open(t.Context(), forge.Repo{Kind: forge.GitHub, Server: "https://github.com", Path: "o/r"}, forge.Options{}))
}

func TestExpiredLoginOfGlabIsRenewed(t *testing.T) {
	m := newMock(t, forge.GitLab)
	host := strings.TrimSuffix(strings.TrimPrefix(m.url, "http://"), "/gitlab")
	userFiles(t, `put glab-cli/config.yml 'hosts:\n  "`+host+`": {api_protocol: http, subfolder: gitlab}\n'; put keyring expired
		put glab '#!/bin/sh\nif [ $1 = auth ]; then echo token-of-walt >keyring; else cat keyring; fi'; chmod +x glab`)
	Equal(t, Must(Must(forge.Open(t.Context(), m.repo(), forge.Options{})).DefaultBranch(t.Context())), "main")
}

func TestIssueReferences(t *testing.T) {
	for _, ref := range []string{"", "12", "#0", "#1x", "TODO.md", "https://forge.test/o/r/pull/1"} {
		Equal(t, forge.IsIssue(ref), false)
	}
	repo := forge.Repo{Kind: forge.Gitea, Server: "https://a.test", Path: "o/r"}
	id := forge.IssueID{Repo: repo, Number: 7}
	repo.Path = "o/other"
	Equal(t, id.ClosingLine(repo), "Closes o/r#7")
	repo.Server = "https://b.test"
	Equal(t, id.ClosingLine(repo), "For https://a.test/o/r/issues/7")
}
