package forge_test

import (
	"testing"

	"belay/internal/forge"
	. "belay/internal/git/gittest"
)

func TestGitLabFollowsAMergedResultIntoAChildPipeline(t *testing.T) {
	m := newMock(t, forge.GitLab)
	for path, body := range map[string]string{
		"acme%2Fteam%2Fapp/merge_requests/1": `{"head_pipeline":{"id":8,"project_id":2,"sha":"merge","ref":"refs/merge-requests/1/merge","status":"failed"}}`,
		"2/repository/commits/merge":         `{"parent_ids":["base","head"]}`,
		"2/pipelines/8/jobs":                 `[{"id":1,"name":"optional","status":"failed","allow_failure":true}]`,
		"2/pipelines/8/bridges":              `[{"id":2,"name":"child","status":"failed","downstream_pipeline":{"id":9,"project_id":2,"sha":"merge","status":"failed"}}]`,
		"2/pipelines/9/jobs":                 `[{"id":3,"name":"unit","status":"failed"}]`,
		"2/pipelines/9/bridges":              `[]`,
		"2/jobs/3/trace":                     `it failed`,
	} {
		m.handle("GET /gitlab/api/v4/projects/"+path, func(*request) string { return body })
	}
	c := open(t, m.repo(), m.token(writer))
	failed := Must(c.CI(t.Context(), forge.PullRequest{Number: 1, HeadCommit: "head"})).Failed
	Equal(t, len(failed), 1)
	Equal(t, failed[0].Name+": "+failed[0].Detail, "unit: it failed")
	Equal(t, Must(c.CI(t.Context(), forge.PullRequest{Number: 1, HeadCommit: "just-pushed"})).State, forge.CINone)
}
