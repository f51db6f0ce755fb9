package forge_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"

	"belay/internal/forge"
	. "belay/internal/git/gittest"
)

// mock is the state behind the mocks of GitHub and GitLab. They follow the published API
// descriptions, write their JSON by hand, and serve two items a page. Tests use it in turn.
type mock struct {
	kind       forge.Kind
	url, path  string
	mux        *http.ServeMux
	items      []*item           // issues and pull requests, numbered from 1
	commits    map[string]string // by "path:branch"
	jobs       []job
	notes      int
	storageURL string             // where GitHub sends a request for a log
	faults     []http.HandlerFunc // each answers one request, before the API does
	requests   int
}

type item struct {
	number                           int
	author, title, body, state       string
	source, branch, base, headCommit string
	draft, conflicts                 bool
	notes                            []note
	reviews                          []note
}

// note is a comment, or a review whose body is its state.
type note struct {
	id, thread, line int
	author, body     string
	resolved         bool
}

type job struct{ commit, name, state, description, log string }

var people = []string{"", owner, writer, reader, stranger}

func userID(name string) int { return slices.Index(people, name) }

func newMock(t *testing.T, kind forge.Kind) *mock {
	m := &mock{kind: kind, mux: http.NewServeMux(), commits: map[string]string{}}
	server := httptest.NewServer(m)
	t.Cleanup(server.Close)
	if kind == forge.GitHub {
		m.url, m.path = server.URL, "acme/app"
		m.serveGitHub()
	} else {
		m.url, m.path = server.URL+"/gitlab", "acme/team/app"
		m.serveGitLab()
	}
	return m
}

func (m *mock) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.requests++
	if len(m.faults) > 0 {
		fault := m.faults[0]
		m.faults = m.faults[1:]
		fault(w, r)
		return
	}
	if m.kind == forge.GitHub {
		w.Header().Set("X-GitHub-Enterprise-Version", "3.17.0")
	}
	m.mux.ServeHTTP(w, r)
}

// request is an authenticated call of the API.
type request struct {
	*http.Request
	w    http.ResponseWriter
	user string
	item *item // the one that {n} names
	sent struct {
		Title, Body, Description, Head, Base, Query string
		Draft                                       bool
		InReplyTo                                   int    `json:"in_reply_to"`
		SourceBranch                                string `json:"source_branch"`
		TargetBranch                                string `json:"target_branch"`
		TargetProjectID                             int    `json:"target_project_id"`
		Variables                                   struct {
			Number int
			After  string
		}
	}
}

func (m *mock) handle(pattern string, answer func(*request) string) {
	m.mux.HandleFunc(pattern, func(w http.ResponseWriter, raw *http.Request) {
		r := &request{Request: raw, w: w, user: strings.TrimPrefix(raw.Header.Get("Authorization"), "Bearer token-of-")}
		_ = json.NewDecoder(raw.Body).Decode(&r.sent)
		w.Header().Set("Content-Type", "application/json")
		switch n := r.number("n"); {
		case userID(r.user) < 1:
			fmt.Fprint(w, r.fail(401, map[forge.Kind]string{forge.GitHub: "Bad credentials", forge.GitLab: "401 Unauthorized"}[m.kind]))
		case n > len(m.items):
			fmt.Fprint(w, r.fail(404, "Not Found"))
		default:
			if n > 0 {
				r.item = m.items[n-1]
			}
			fmt.Fprint(w, answer(r))
		}
	})
}

func (r *request) number(name string) int {
	n, _ := strconv.Atoi(r.PathValue(name))
	return n
}

func (r *request) fail(status int, message string) string {
	r.w.WriteHeader(status)
	return object(`"message":%s`, message)
}

// object formats a JSON object, and quotes the arguments that are strings.
func object(format string, args ...any) string {
	for i, arg := range args {
		if s, ok := arg.(string); ok {
			args[i] = Must(json.Marshal(s))
		}
	}
	return "{" + fmt.Sprintf(format, args...) + "}"
}

// rawJSON is an argument that object leaves unquoted.
type rawJSON string

func array(items []string) rawJSON { return rawJSON("[" + strings.Join(items, ",") + "]") }

// page serves one page of the items that show does not turn into "".
func page[T any](r *request, all []T, show func(T) string) string {
	var items []string
	for _, one := range all {
		if s := show(one); s != "" {
			items = append(items, s)
		}
	}
	query := r.URL.Query()
	n := Must(strconv.Atoi(cmp.Or(query.Get("page"), "1")))
	if 2*n < len(items) {
		query.Set("page", strconv.Itoa(n+1))
		r.w.Header().Set("Link", fmt.Sprintf(`<http://%s%s?%s>; rel="next"`, r.Host, r.URL.EscapedPath(), query.Encode()))
		r.w.Header().Set("X-Next-Page", strconv.Itoa(n+1))
	}
	return string(array(items[min(2*n-2, len(items)):min(2*n, len(items))]))
}

func (m *mock) add(it *item) *item {
	it.number, it.state, it.headCommit = len(m.items)+1, "open", m.commits[it.source+":"+it.branch]
	m.items = append(m.items, it)
	return it
}

func (m *mock) addNote(it *item, n note) string {
	m.notes++
	n.id = m.notes
	if at := slices.IndexFunc(it.notes, func(first note) bool { return first.id == n.thread }); at >= 0 {
		n.line = it.notes[at].line
	}
	n.thread = cmp.Or(n.thread, n.id)
	it.notes = append(it.notes, n)
	return object(`"id":%d`, n.id)
}

func (m *mock) repo() forge.Repo         { return forge.Repo{Kind: m.kind, Server: m.url, Path: m.path} }
func (m *mock) token(user string) string { return "token-of-" + user }
func (m *mock) conflict(number int)      { m.items[number-1].conflicts = true }

func (m *mock) push(branch string, fork bool) string {
	key := map[bool]string{false: m.path, true: stranger + "/app"}[fork] + ":" + branch
	m.commits[key] = fmt.Sprintf("%040d", len(m.commits)+1)
	return m.commits[key]
}

func (m *mock) openIssue(user, title, body string) int {
	return m.add(&item{author: user, title: title, body: body}).number
}

func (m *mock) comment(user string, number int, body string) { m.inline(user, number, 0, body, false) }

func (m *mock) inline(user string, number, line int, body string, resolved bool) {
	m.addNote(m.items[number-1], note{author: user, body: body, line: line, resolved: resolved})
}

func (m *mock) review(user string, number int, approve bool) {
	it := m.items[number-1]
	it.reviews = append(it.reviews, note{id: len(it.reviews) + 1, author: user, body: map[bool]string{true: "APPROVED", false: "CHANGES_REQUESTED"}[approve]})
}

func (m *mock) status(commit, name, state, description string) {
	m.jobs = slices.DeleteFunc(m.jobs, func(j job) bool { return j.commit == commit && j.name == name })
	m.jobs = append(m.jobs, job{commit: commit, name: name, state: state, description: description})
}

func (m *mock) finish(number int, merge bool) {
	m.items[number-1].state = map[bool]string{true: "merged", false: "closed"}[merge]
}

// when is s if the condition holds, else "".
func when(condition bool, s string) string { return map[bool]string{true: s}[condition] }
