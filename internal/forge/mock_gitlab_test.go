package forge_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

func (m *mock) serveGitLab() {
	on := func(method, path string, answer func(*request) string) {
		m.handle(method+" /gitlab/api/v4/projects/{project}"+path, answer)
	}
	projectID := func(path string) int { return slices.Index([]string{"", m.path, stranger + "/app"}, path) }
	pull := func(it *item) string {
		return object(`"iid":%d,"title":%s,"description":%s,"draft":%t,"state":%s,"sha":%s,"target_branch":%s,"source_project_id":%d,`+
			`"has_conflicts":%t,"detailed_merge_status":"ci_must_pass","head_pipeline":%s`,
			it.number, it.title, it.body, strings.HasPrefix(it.title, "Draft:"), strings.Replace(it.state, "open", "opened", 1),
			it.headCommit, it.base, projectID(it.source), it.conflicts, rawJSON(cmp.Or(m.pipeline(it.headCommit), "null")))
	}
	m.handle("GET /gitlab/api/v4/version", func(*request) string { return object(`"version":"18.0.0"`) })
	m.handle("GET /gitlab/api/v4/user", func(r *request) string { return object(`"username":%s`, r.user) })
	on("GET", "", func(r *request) string {
		return object(`"id":%d,"default_branch":"main"`, projectID(r.PathValue("project")))
	})
	on("GET", "/members/all/{user}", func(r *request) string {
		level, member := map[string]int{owner: 50, writer: 30, reader: 20}[people[r.number("user")]]
		if !member {
			return r.fail(404, "404 Not found")
		}
		return object(`"state":"active","access_level":%d`, level)
	})
	on("GET", "/issues/{n}", func(r *request) string {
		return object(`"id":100,"title":%s,"description":%s,"state":"opened","author":%s,"web_url":%s`,
			r.item.title, r.item.body, gitLabUser(r.item.author), fmt.Sprint(m.url, "/", m.path, "/-/issues/", r.item.number))
	})
	on("GET", "/issues/{n}/notes", func(r *request) string { return page(r, append([]note{{author: owner}}, r.item.notes...), gitLabNote) })
	on("GET", "/merge_requests", func(r *request) string {
		return page(r, m.items, func(it *item) string {
			return when(it.state == "open" && it.branch == r.FormValue("source_branch"), pull(it))
		})
	})
	on("GET", "/merge_requests/{n}", func(r *request) string { return pull(r.item) })
	write := func(r *request, it *item) string {
		if len([]rune(r.sent.Description)) > 1_048_576 || len([]rune(r.sent.Title)) > 255 {
			return r.fail(400, "is too long")
		}
		it.title, it.body, it.base = r.sent.Title, r.sent.Description, r.sent.TargetBranch
		return pull(it)
	}
	on("PUT", "/merge_requests/{n}", func(r *request) string { return write(r, r.item) })
	on("POST", "/merge_requests", func(r *request) string {
		if cmp.Or(r.sent.TargetProjectID, projectID(r.PathValue("project"))) != 1 {
			return r.fail(422, "the target is the fork")
		}
		return write(r, m.add(&item{source: r.PathValue("project"), branch: r.sent.SourceBranch}))
	})
	on("GET", "/merge_requests/{n}/discussions", func(r *request) string {
		return page(r, r.item.notes, func(first note) string {
			var notes []string
			for _, n := range r.item.notes {
				if n.thread == first.id {
					notes = append(notes, gitLabNote(n))
				}
			}
			return when(len(notes) > 0, object(`"id":"%d","individual_note":%t,"notes":%s`, first.id, first.line == 0, array(notes)))
		})
	})
	comment := func(r *request) string {
		return m.addNote(r.item, note{author: r.user, body: r.sent.Body, thread: r.number("thread")})
	}
	on("POST", "/merge_requests/{n}/notes", comment)
	on("POST", "/merge_requests/{n}/discussions/{thread}/notes", comment)
	on("GET", "/merge_requests/{n}/reviewers", func(r *request) string {
		return page(r, r.item.reviews[max(len(r.item.reviews)-1, 0):], func(n note) string {
			return object(`"user":%s,"state":%s`, gitLabUser(n.author), cmp.Or(when(n.body == "APPROVED", "approved"), "requested_changes"))
		})
	})
	on("GET", "/pipelines", func(r *request) string { return "[" + m.pipeline(r.FormValue("sha")) + "]" })
	on("GET", "/pipelines/5/bridges", func(*request) string { return "[]" })
	// A job with a log is one of GitLab's own. The statuses list those and external ones.
	show := func(j job) string {
		return object(`"id":%d,"name":%s,"status":%s,"description":%s,"failure_reason":%[4]s,"allow_failure":false`,
			slices.Index(m.jobs, j), j.name, strings.Replace(j.state, "failure", "failed", 1), j.description)
	}
	on("GET", "/pipelines/5/jobs", func(r *request) string {
		return page(r, m.jobs, func(j job) string { return when(j.log != "", show(j)) })
	})
	on("GET", "/repository/commits/{commit}/statuses", func(r *request) string { return page(r, m.jobs, show) })
	on("GET", "/jobs/{job}/trace", func(r *request) string { return m.jobs[r.number("job")].log })
}

// pipeline is "" for a commit without jobs. It runs for as long as any job does.
func (m *mock) pipeline(commit string) string {
	has := func(state string) bool {
		return slices.ContainsFunc(m.jobs, func(j job) bool { return j.commit == commit && j.state == state })
	}
	status := cmp.Or(when(has("pending"), "running"), when(has("failure"), "failed"), when(has("success"), "success"))
	return when(status != "", object(`"id":5,"project_id":1,"sha":%s,"status":%s`, commit, status))
}

func gitLabUser(name string) rawJSON {
	return rawJSON(object(`"id":%d,"username":%s`, userID(name), name))
}

// gitLabNote shows a note without an id as one of GitLab's own.
func gitLabNote(n note) string {
	position := rawJSON(cmp.Or(when(n.line != 0, object(`"new_path":"file.txt","old_line":null,"new_line":%d`, n.line)), "null"))
	return object(`"id":%d,"body":%s,"author":%s,"system":%t,"resolvable":%t,"resolved":%t,"position":%s`,
		n.id, n.body, gitLabUser(n.author), n.id == 0, n.line != 0, n.resolved, position)
}
