package forge_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"belay/internal/ctxutil"
	"belay/internal/forge"
	. "belay/internal/git/gittest"
)

// answer is a fault from a server whose clock says 1000 seconds after the epoch.
func answer(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Date", time.Unix(1000, 0).UTC().Format(http.TimeFormat))
		for pair := range slices.Chunk(headers, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func eachMock(t *testing.T, test func(*testing.T, *mock)) {
	for _, kind := range []forge.Kind{forge.GitHub, forge.GitLab} {
		t.Run(string(kind), func(t *testing.T) { test(t, newMock(t, kind)) })
	}
}

func TestWaitsAsTheForgeSays(t *testing.T) {
	secondary := answer(403, `{"message":"You have exceeded a secondary rate limit."}`, "X-RateLimit-Remaining", "7", "X-RateLimit-Reset", "9000")
	eachMock(t, func(t *testing.T, m *mock) {
		for _, test := range []struct {
			faults []http.HandlerFunc
			waits  string
			err    error
		}{
			{[]http.HandlerFunc{answer(403, "{}", "X-RateLimit-Remaining", "0", "X-RateLimit-Reset", "1030")}, "[31s]", nil},
			{[]http.HandlerFunc{answer(429, "Retry later", "RateLimit-Remaining", "0", "RateLimit-Reset", "1009")}, "[10s]", nil},
			{[]http.HandlerFunc{answer(429, "Retry later", "Retry-After", "42")}, "[42s]", nil},
			{[]http.HandlerFunc{secondary, secondary}, "[1m0s 2m0s]", nil},
			{[]http.HandlerFunc{answer(502, "<html>"), answer(503, "", "Retry-After", "9")}, "[1s 9s]", nil},
			{slices.Repeat([]http.HandlerFunc{answer(500, "token-of-walt")}, 5), "[1s 2s 4s 8s]", forge.ErrUnavailable},
			{[]http.HandlerFunc{answer(200, "<html>")}, "[]", forge.ErrUnavailable},
			{[]http.HandlerFunc{answer(403, `{"error":"token-of-walt lacks a scope"}`)}, "[]", forge.ErrForbidden},
			{[]http.HandlerFunc{answer(400, `{"message":{"title":["token-of-walt"]}}`)}, "[]", forge.ErrRejected},
		} {
			var waits []time.Duration
			signIn(t, m.repo(), m.token(writer))
			m.faults = test.faults
			_, err := Must(forge.Open(t.Context(), m.repo(), forge.Options{Wait: func(_ context.Context, d time.Duration, _ string) error {
				waits = append(waits, d)
				return nil
			}})).DefaultBranch(t.Context())
			Equal(t, fmt.Sprint(waits), test.waits)
			if test.err == nil {
				OK(t, err)
				continue
			}
			wantError(t, err, test.err)
			Equal(t, strings.Contains(err.Error(), "token-of"), false)
		}
	})
}

func TestWaitingIsBoundedAndCanBeCancelled(t *testing.T) {
	eachMock(t, func(t *testing.T, m *mock) {
		m.faults = slices.Repeat([]http.HandlerFunc{answer(429, "", "Retry-After", "3600")}, 2)
		_, err := open(t, m.repo(), m.token(writer)).DefaultBranch(t.Context())
		_, limited := errors.AsType[*forge.RateLimitError](err)
		Equal(t, limited, true)

		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		_, err = Must(forge.Open(ctx, m.repo(), forge.Options{MaxWait: 2 * time.Hour, Wait: func(ctx context.Context, d time.Duration, reason string) error {
			cancel()
			return ctxutil.Sleep(ctx, d)
		}})).DefaultBranch(ctx)
		Equal(t, errors.Is(err, context.Canceled), true)
	})
}

func TestReplyIsRepeatedOnlyAfterARateLimit(t *testing.T) {
	eachMock(t, func(t *testing.T, m *mock) {
		c, number := open(t, m.repo(), m.token(writer)), m.openIssue(owner, "", "")
		m.faults = []http.HandlerFunc{answer(502, "")}
		wantError(t, c.Reply(t.Context(), number, forge.Comment{ID: "a"}, "Done."), forge.ErrUnavailable)
		Equal(t, m.requests, 1)
		m.faults = []http.HandlerFunc{answer(429, "")}
		OK(t, c.Reply(t.Context(), number, forge.Comment{ID: "a"}, "Done."))
		Equal(t, m.items[0].notes[0].body, "<!-- belay answers a -->\n\nDone.")
	})
}

func TestGraphQLRateLimitHasStatus200(t *testing.T) {
	m := newMock(t, forge.GitHub)
	number := m.openIssue(owner, "", "")
	m.inline(owner, number, 1, "resolved", true)
	m.faults = []http.HandlerFunc{m.mux.ServeHTTP, m.mux.ServeHTTP, answer(200, `{"errors":[{"type":"RATE_LIMITED","message":"API rate limit exceeded"}]}`)}
	Equal(t, len(Must(open(t, m.repo(), m.token(writer)).Comments(t.Context(), number))), 0)
}

func TestLogsAreCutAndRedirectsCarryNoToken(t *testing.T) {
	log := strings.Repeat("noise\n", 100_000) + "\x1b[31mFAIL\x1b[0m token-of-walt\r\n"
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		Equal(t, r.Method+r.Header.Get("Authorization")+r.Header.Get("Private-Token"), "GET")
		fmt.Fprint(w, log)
	}))
	defer storage.Close()
	eachMock(t, func(t *testing.T, m *mock) {
		c, pr := open(t, m.repo(), m.token(writer)), forge.PullRequest{HeadCommit: "c"}
		m.storageURL, m.jobs = storage.URL, []job{{commit: "c", name: "unit", state: "failure", description: "exit 1", log: log}}
		failed := Must(c.CI(t.Context(), pr)).Failed
		Equal(t, len(failed), 1)
		Equal(t, strings.HasSuffix(failed[0].Detail, "noise\nFAIL [token]\n") && len(failed[0].Detail) < 17<<10, true)

		m.storageURL, m.jobs[0].log = m.url+"/expired", " "
		Equal(t, Must(c.CI(t.Context(), pr)).Failed[0].Detail, "exit 1")

		m.faults = []http.HandlerFunc{answer(307, "", "Location", storage.URL)}
		wantError(t, c.Reply(t.Context(), 1, forge.Comment{}, "Done."), forge.ErrRejected)
	})
}
