package forge_test

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

func (m *mock) serveGitHub() {
	on := func(method, path string, answer func(*request) string) {
		m.handle(method+" /api/v3/repos/acme/app"+path, answer)
	}
	m.handle("POST /api/graphql", m.graphQL)
	on("GET", "", func(*request) string { return object(`"default_branch":"main"`) })
	on("GET", "/collaborators/{user}/permission", func(r *request) string {
		if r.user == stranger {
			return r.fail(403, "Must have push access to view collaborator permission.")
		}
		return object(`"permission":%s`, cmp.Or(map[string]string{owner: "admin", writer: "write"}[r.PathValue("user")], "read"))
	})
	on("GET", "/issues/{n}", func(r *request) string {
		return object(`"title":%s,"body":%s,"state":"open","user":{"login":%s},"html_url":%s`,
			r.item.title, r.item.body, r.item.author, fmt.Sprint(m.url, "/acme/app/issues/", r.item.number))
	})
	on("GET", "/issues/{n}/comments", func(r *request) string {
		return page(r, r.item.notes, func(n note) string {
			return when(n.line == 0, object(`"id":%d,"body":%s,"user":{"login":%s},"author_association":"MEMBER"`, n.id, n.body, n.author))
		})
	})
	on("GET", "/pulls/{n}/comments", func(r *request) string {
		return page(r, r.item.notes, func(n note) string {
			parent := rawJSON(when(n.thread != n.id, fmt.Sprint(`,"in_reply_to_id":`, n.thread)))
			return when(n.line != 0, object(`"id":%d,"body":%s,"user":{"login":%s},"path":"file.txt","line":%d,"side":"RIGHT"%s`, n.id, n.body, n.author, n.line, parent))
		})
	})
	comment := func(r *request) string {
		return m.addNote(r.item, note{author: r.user, body: r.sent.Body, thread: cmp.Or(r.sent.InReplyTo, r.number("thread"))})
	}
	on("POST", "/issues/{n}/comments", comment)
	on("POST", "/pulls/{n}/comments", comment)
	on("POST", "/pulls/{n}/comments/{thread}/replies", comment)
	on("GET", "/pulls/{n}/reviews", func(r *request) string {
		return page(r, r.item.reviews, func(n note) string {
			return object(`"id":%d,"state":%s,"body":"a review","user":{"login":%s}`, n.id, n.body, n.author)
		})
	})
	on("GET", "/pulls", func(r *request) string {
		account, branch, filtered := strings.Cut(r.FormValue("head"), ":")
		return page(r, m.items, func(it *item) string {
			matches := !filtered || it.branch == branch && strings.HasPrefix(it.source, account+"/")
			return when(it.branch != "" && it.state == "open" && matches, gitHubPull(it))
		})
	})
	on("GET", "/pulls/{n}", func(r *request) string { return gitHubPull(r.item) })
	write := func(r *request, it *item) string {
		if len([]rune(r.sent.Body)) > 65536 || len([]rune(r.sent.Title)) > 256 {
			return r.fail(422, "Validation Failed")
		}
		it.title, it.body, it.base = r.sent.Title, r.sent.Body, r.sent.Base
		return gitHubPull(it)
	}
	on("PATCH", "/pulls/{n}", func(r *request) string { return write(r, r.item) })
	on("POST", "/pulls", func(r *request) string {
		account, branch, fork := strings.Cut(r.sent.Head, ":")
		if !fork {
			account, branch = "acme", r.sent.Head
		}
		return write(r, m.add(&item{source: account + "/app", branch: branch, draft: r.sent.Draft}))
	})
	// A job with a log is a check run of GitHub Actions, and any other is a status.
	on("GET", "/commits/{commit}/check-runs", func(r *request) string {
		return object(`"check_runs":%s`, rawJSON(page(r, m.jobs, func(j job) string {
			return when(j.log != "", object(`"id":7,"name":%s,"status":"completed","conclusion":%s,"output":{"title":%s},"app":{"slug":"github-actions"}`, j.name, j.state, j.description))
		})))
	})
	on("GET", "/commits/{commit}/status", func(r *request) string {
		return object(`"state":"pending","statuses":%s`, rawJSON(page(r, m.jobs, func(j job) string {
			return when(j.log == "" && j.commit == r.PathValue("commit"), object(`"context":%s,"state":%s,"description":%s`, j.name, j.state, j.description))
		})))
	})
	on("GET", "/actions/jobs/7/logs", func(r *request) string {
		http.Redirect(r.w, r.Request, m.storageURL, http.StatusFound)
		return ""
	})
}

func gitHubPull(it *item) string {
	return object(`"number":%d,"title":%s,"body":%s,"draft":%t,"state":%s,"merged":%t,"mergeable":%t,"mergeable_state":%s,`+
		`"head":{"ref":%s,"sha":%s,"repo":{"full_name":%s}},"base":{"ref":%s,"repo":{"full_name":"acme/app"}}`,
		it.number, it.title, it.body, it.draft, strings.Replace(it.state, "merged", "closed", 1), it.state == "merged",
		!it.conflicts, cmp.Or(when(it.conflicts, "dirty"), "clean"), it.branch, it.headCommit, it.source, it.base)
}

func (m *mock) graphQL(r *request) string {
	if strings.Contains(r.sent.Query, "viewer") {
		return object(`"data":{"viewer":{"login":%s}}`, r.user)
	}
	var nodes []string
	for _, n := range m.items[r.sent.Variables.Number-1].notes {
		switch {
		case n.line == 0:
		case strings.Contains(r.sent.Query, "list: reviews("): // every inline comment belongs to a review
			nodes = append(nodes, object(`"authorCanPushToRepository":%t,"author":{"__typename":"User","login":%s}`, n.author == owner || n.author == writer, n.author))
		case n.thread == n.id:
			nodes = append(nodes, object(`"isResolved":%t,"comments":{"nodes":[{"fullDatabaseId":"%d"}]}`, n.resolved, n.id))
		}
	}
	start, _ := strconv.Atoi(r.sent.Variables.After)
	end := min(start+2, len(nodes))
	return object(`"data":{"repository":{"pullRequest":{"list":{"nodes":%s,"pageInfo":{"hasNextPage":%t,"endCursor":"%d"}}}}}`, array(nodes[start:end]), end < len(nodes), end)
}
