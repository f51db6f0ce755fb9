package forge

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"time"

	"belay/internal/problem"
)

// Locate tells which forge holds the repository at a remote's URL. A server that no setting
// names is asked what it is, without a token. Otherwise the error is ErrUnknownForge.
func Locate(ctx context.Context, remoteURL string) (Repo, error) {
	remote, ok := parseAddress(remoteURL)
	if !ok {
		return Repo{}, problem.New(problem.Usage, "%w: the remote is not an HTTP or SSH address of a repository", ErrUnknownForge).Then("git remote -v")
	}
	sites := knownSites()
	if repo, ok := match(sites, remote); ok {
		return repo, nil
	}
	if remote.scheme == "ssh" {
		remote.hostname = realHostname(ctx, remote.hostname)
		if repo, ok := match(sites, remote); ok {
			return repo, nil
		}
	}
	if repo, ok := match(probe(ctx, remote), remote); ok {
		return repo, nil
	}
	if ctx.Err() != nil {
		return Repo{}, context.Cause(ctx)
	}
	server := webServer(remote).String()
	return Repo{}, problem.New(problem.Usage, "%w at %s", ErrUnknownForge, remote.hostname).
		Then("export GH_HOST="+server, "export GITLAB_HOST="+server, "export GITEA_HOST="+server)
}

// match finds the site that holds a remote. Of two on one host, the longer sub-path wins.
func match(sites []site, remote address) (best Repo, found bool) {
	for _, s := range sites {
		path, ok := s.server.below(remote.path)
		if remote.scheme == "ssh" {
			// SSH has a port of its own, and its paths usually leave the sub-path out.
			ok = remote.hostname == s.server.hostname || remote.hostname == s.sshHost
		} else {
			ok = ok && remote.host() == s.server.host()
		}
		slashes := strings.Count(path, "/")
		if ok && (slashes == 1 || slashes > 1 && s.kind == GitLab) && (!found || len(path) < len(best.Path)) {
			best, found = Repo{Kind: s.kind, Server: s.server.String(), Path: path}, true
		}
	}
	return best, found
}

// realHostname looks an alias up in the user's SSH settings. It makes no connection.
func realHostname(ctx context.Context, alias string) string {
	for line := range strings.Lines(programOutput(ctx, "ssh", "-G", "--", alias)) {
		if name, ok := strings.CutPrefix(line, "hostname "); ok {
			return strings.ToLower(strings.TrimSpace(name))
		}
	}
	return alias
}

// webServer is the likely root of the web server on a remote's host.
func webServer(remote address) address {
	if remote.scheme == "ssh" {
		return address{scheme: "https", hostname: remote.hostname}
	}
	remote.path = ""
	return remote
}

// probe asks the remote's host what it is, at its root and then at each possible sub-path.
func probe(ctx context.Context, remote address) []site {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	server, segments := webServer(remote), strings.Split(remote.path, "/")
	for depth := 0; depth <= len(segments)-2; depth++ {
		server.path = strings.Join(segments[:depth], "/")
		for _, path := range []string{"/api/v1/version", "/api/v4/version", "/api/v3/meta"} {
			kind, err := identify(ctx, server.String(), path)
			if err != nil {
				return nil
			}
			if kind != "" {
				return []site{{kind: kind, server: server}}
			}
		}
	}
	return nil
}

// identify recognises a product by its answer to an anonymous request, or gives "".
func identify(ctx context.Context, server, path string) (Kind, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, server+path, nil)
	if err != nil {
		return "", err
	}
	response, err := newSender().Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	var answer struct{ Version, Message string }
	_ = json.NewDecoder(io.LimitReader(response.Body, maxProbeBody)).Decode(&answer) // any other answer is no match
	switch {
	case path == "/api/v1/version" && (answer.Version != "" || strings.HasPrefix(answer.Message, "Only signed in user")):
		return Gitea, nil
	case path == "/api/v4/version" && answer.Message == "401 Unauthorized":
		return GitLab, nil
	case path == "/api/v3/meta" && response.Header.Get("X-GitHub-Enterprise-Version") != "":
		return GitHub, nil
	}
	return "", nil
}
