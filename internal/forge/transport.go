package forge

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"belay/internal/problem"
	"belay/internal/text"
)

const (
	requestTimeout  = 3 * time.Minute // for one try, which may download a long log
	maxRetries      = 4
	maxRedirects    = 5
	maxProbeBody    = 64 << 10
	maxResponseBody = 32 << 20
)

// transport sits below all three API clients, which never see the token. It adds the token,
// waits and retries, and turns every failure into a problem.Error.
type transport struct {
	site     site
	api      address // the token goes only to URLs below this one
	options  Options
	writeGap time.Duration // the least time between two writes
	sender   *http.Client

	mu        sync.Mutex
	tokens    []string // every token that was used, with the current one last
	nextWrite time.Time
}

// newSender makes a client that follows no redirect.
func newSender() *http.Client {
	return &http.Client{
		Timeout:       requestTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// client follows the redirects that lead to a renamed repository or to a log's storage. Each hop
// passes through RoundTrip, which decides anew whether it gets the token.
func (t *transport) client() *http.Client {
	return &http.Client{Transport: t, CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		method := earlier[0].Method
		if len(earlier) > maxRedirects || next.Method != method || method != http.MethodGet && !t.isAPI(next.URL) {
			return problem.New(problem.Usage, "%w: %s redirects it, so the repository may have moved", ErrRejected, t.api.host()).
				Then("git remote set-url REMOTE URL")
		}
		return nil
	}}
}

func (t *transport) isAPI(u *url.URL) bool {
	origin, ok := parseAddress(u.Scheme + "://" + u.Host)
	_, below := t.api.below(strings.TrimPrefix(u.Path, "/"))
	return ok && below && origin.scheme == t.api.scheme && origin.host() == t.api.host()
}

// isQuery recognises a GraphQL request. Belay uses those only to read.
func isQuery(request *http.Request) bool {
	return request.Method == http.MethodPost && strings.HasSuffix(request.URL.Path, "/graphql")
}

// RoundTrip gives a response only for a success or a redirect.
func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Body != nil {
		defer request.Body.Close()
	}
	body, err := readBody(request)
	if err != nil {
		return nil, err
	}
	ctx := request.Context()
	if err := t.spaceWrites(request); err != nil {
		return nil, err
	}
	var waited time.Duration
	for try := 0; ; try++ {
		token := t.token()
		response, failed := t.send(request, body, token)
		if failed == nil {
			return response, nil
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if failed.status == http.StatusUnauthorized && t.isAPI(request.URL) && try < maxRetries && t.renew(ctx, token) {
			continue
		}
		delay, retry := failed.retryDelay(request, try)
		if !retry || try >= maxRetries || delay > t.options.MaxWait-waited {
			return nil, t.explain(request, failed, delay)
		}
		waited += delay
		if err := t.options.Wait(ctx, delay, failed.reason(t.api.host())); err != nil {
			return nil, err
		}
	}
}

func readBody(request *http.Request) ([]byte, error) {
	if request.Body == nil {
		return nil, nil
	}
	return io.ReadAll(request.Body)
}

// send tries once.
func (t *transport) send(original *http.Request, body []byte, token string) (*http.Response, *failure) {
	request := original.Clone(original.Context())
	request.Body, request.ContentLength = http.NoBody, int64(len(body))
	if len(body) > 0 {
		request.Body = io.NopCloser(bytes.NewReader(body))
	}
	request.Header.Set("User-Agent", "belay")
	if t.isAPI(request.URL) {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := t.sender.Do(request)
	if err != nil {
		return nil, &failure{message: withoutURL(err).Error()}
	}
	if response.StatusCode < http.StatusBadRequest && !isQuery(request) {
		return response, nil
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxResponseBody))
	if err != nil {
		return nil, &failure{message: err.Error()}
	}
	if failed := readFailure(response, answer); failed != nil {
		return nil, failed
	}
	response.Body = io.NopCloser(bytes.NewReader(answer))
	return response, nil
}

// withoutURL drops the URL from an error, since that of a log's storage is signed.
func withoutURL(err error) error {
	if e, ok := errors.AsType[*url.Error](err); ok {
		return e.Err
	}
	return err
}

// spaceWrites keeps writes apart, as GitHub asks of its clients.
func (t *transport) spaceWrites(request *http.Request) error {
	if request.Method == http.MethodGet || isQuery(request) {
		return nil
	}
	t.mu.Lock()
	delay := max(time.Until(t.nextWrite), 0)
	t.nextWrite = time.Now().Add(delay + t.writeGap)
	t.mu.Unlock()
	if delay == 0 {
		return nil
	}
	return t.options.Wait(request.Context(), delay, "")
}

func (t *transport) token() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.tokens[len(t.tokens)-1]
}

// renew tells whether the token's source now has another one than that which was refused.
func (t *transport) renew(ctx context.Context, refused string) bool {
	token := t.site.token(ctx, true)
	if token == "" || token == refused {
		return false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.tokens = append(t.tokens, token)
	return true
}

// hideTokens is for any text from the server, which may repeat the token that it was sent.
func (t *transport) hideTokens(s string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, token := range t.tokens {
		s = strings.ReplaceAll(s, token, "[token]")
	}
	return s
}

// explain makes the error for a request that will not be tried again.
func (t *transport) explain(request *http.Request, failed *failure, delay time.Duration) error {
	if failed.isRateLimit() {
		limit := &RateLimitError{Host: t.api.host(), Until: time.Now().Add(delay)}
		return problem.New(problem.Paused, "%w", limit).Then("run the command again after " + limit.Until.Format(time.TimeOnly))
	}
	kind, cause, next := problem.Blocked, ErrForbidden, loginCommands(t.site.kind, t.site.server)
	switch {
	case failed.isTemporary():
		kind, cause, next = problem.Paused, ErrUnavailable, []string{"run the command again when " + t.site.server.String() + " answers"}
	case failed.status == http.StatusUnauthorized && t.isAPI(request.URL):
		cause = ErrBadToken
	case failed.status == http.StatusNotFound || failed.status == http.StatusGone:
		kind, cause, next = problem.Usage, ErrNotFound, append([]string{"git remote -v"}, next...)
	case failed.status != http.StatusForbidden:
		cause, next = ErrRejected, []string{"correct what the forge objects to, and run the command again"}
	}
	detail := t.hideTokens(request.Method + " " + request.URL.Host + request.URL.Path + ": " + failed.message)
	return problem.New(kind, "%w (%s, with %s)", cause, text.Clip(text.Line(detail), 500), t.site.source).Then(next...)
}
