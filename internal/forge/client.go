package forge

import (
	"cmp"
	"context"
	"errors"
	"time"

	"belay/internal/ctxutil"
	"belay/internal/problem"
	"belay/internal/text"
)

// Options say how a Client waits. The zero value is ready to use.
type Options struct {
	// MaxWait bounds the waiting for one request. It is five minutes by default, and a
	// primary rate limit can last an hour.
	MaxWait time.Duration
	// Wait sleeps by default. The reason is fit to show, or "" for a routine pause.
	Wait func(ctx context.Context, delay time.Duration, reason string) error
}

// Client works on one repository. It makes all text inert before sending it, and its errors
// never hold the token. It is safe for concurrent use.
type Client struct {
	repo      Repo
	forge     Forge
	transport *transport
}

// Open finds the token that the user has for a repository's server, or gives ErrNoToken.
// It sends no request.
func Open(ctx context.Context, repo Repo, options Options) (*Client, error) {
	server, ok := parseServer(repo.Server)
	connect := map[Kind]func(*transport, string) (Forge, error){GitHub: newGitHub, GitLab: newGitLab, Gitea: newGitea}[repo.Kind]
	if !ok || connect == nil {
		return nil, problem.New(problem.Usage, "%w %q", ErrUnknownForge, repo.Kind).Then("git remote -v")
	}
	options.MaxWait = cmp.Or(options.MaxWait, 5*time.Minute)
	if options.Wait == nil {
		options.Wait = func(ctx context.Context, delay time.Duration, _ string) error { return ctxutil.Sleep(ctx, delay) }
	}
	for _, s := range knownSites() {
		if s.kind != repo.Kind || s.server != server || s.token == nil {
			continue
		}
		if token := s.token(ctx, false); token != "" {
			t := &transport{site: s, api: server, options: options, sender: newSender(), tokens: []string{token}}
			forge, err := connect(t, repo.Path)
			if err != nil {
				return nil, err
			}
			return &Client{repo: repo, forge: forge, transport: t}, nil
		}
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return nil, problem.New(problem.Usage, "%w for %s at %s", ErrNoToken, repo.Kind, server).Then(loginCommands(repo.Kind, server)...)
}

// Repo is the repository that the client works on.
func (c *Client) Repo() Repo { return c.repo }

// DefaultBranch asks the forge for the repository's default branch.
func (c *Client) DefaultBranch(ctx context.Context) (string, error) {
	branch, err := c.forge.DefaultBranch(ctx)
	return branch, c.cleanError(ctx, err)
}

// cleanError takes the libraries' wrapping off an error. One that the transport did not make means
// an answer that was cut short or is not the API's, such as a proxy's login page.
func (c *Client) cleanError(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if known, ok := errors.AsType[*problem.Error](err); ok {
		return known
	}
	detail := text.Clip(text.Line(c.transport.hideTokens(withoutURL(err).Error())), 300)
	return problem.New(problem.Paused, "%w: its answer cannot be read: %s", ErrUnavailable, detail).
		Then("check that " + c.repo.URL() + " opens, and run the command again")
}
