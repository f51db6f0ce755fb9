package forge

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"
)

// Jobs reads the commit's statuses, by which Gitea Actions reports too.
func (g *gitea) Jobs(ctx context.Context, pr PullRequest) (jobs []Job, err error) {
	statuses, err := giteaList(func(page sdk.ListOptions) ([]*sdk.Status, *sdk.Response, error) {
		return g.api(ctx).ListStatuses(g.owner, g.name, pr.HeadCommit, sdk.ListStatusesOption{ListOptions: page})
	})
	slices.SortFunc(statuses, func(a, b *sdk.Status) int { return cmp.Compare(b.ID, a.ID) })
	seen := map[string]bool{}
	for _, status := range statuses {
		if seen[status.Context] {
			continue // a newer status has replaced this one
		}
		seen[status.Context] = true
		job := Job{Name: status.Context, URL: status.TargetURL, State: ciState(string(status.State)), Detail: status.Description}
		if _, page, isAction := strings.Cut(status.TargetURL, actionsPath); isAction {
			job.writeLog = func(ctx context.Context, w io.Writer) error { return g.writeLog(ctx, w, pr.HeadCommit, page) }
		}
		jobs = append(jobs, job)
	}
	return jobs, err
}

const actionsPath = "/actions/runs/"

// writeLog finds a job by the end of its page's URL, which is all that a status says about it.
// It writes nothing if there is no such job. Gitea 1.25 lists runs only for the repository's owner.
func (g *gitea) writeLog(ctx context.Context, w io.Writer, commit, page string) error {
	api := g.api(ctx)
	runs, err := giteaList(func(options sdk.ListOptions) ([]*sdk.ActionWorkflowRun, *sdk.Response, error) {
		list, response, err := api.ListRepoActionRuns(g.owner, g.name, sdk.ListRepoActionRunsOptions{ListOptions: options, HeadSHA: commit})
		return cmp.Or(list, &sdk.ActionWorkflowRunsResponse{}).WorkflowRuns, response, err
	})
	runPage, _, _ := strings.Cut(page, "/")
	at := slices.IndexFunc(runs, func(run *sdk.ActionWorkflowRun) bool { return strings.HasSuffix(run.HTMLURL, actionsPath+runPage) })
	if at < 0 {
		return err
	}
	jobs, err := giteaList(func(options sdk.ListOptions) ([]*sdk.ActionWorkflowJob, *sdk.Response, error) {
		list, response, err := api.ListRepoActionRunJobs(g.owner, g.name, runs[at].ID, sdk.ListRepoActionJobsOptions{ListOptions: options})
		return cmp.Or(list, &sdk.ActionWorkflowJobsResponse{}).Jobs, response, err
	})
	at = slices.IndexFunc(jobs, func(job *sdk.ActionWorkflowJob) bool { return strings.HasSuffix(job.HTMLURL, actionsPath+page) })
	if at < 0 {
		return err
	}
	log, _, err := api.GetRepoActionJobLogs(g.owner, g.name, jobs[at].ID)
	if err == nil {
		_, err = w.Write(log)
	}
	return err
}
