package forge

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// maxPipelineDepth is how deep GitLab lets child pipelines nest.
const maxPipelineDepth = 2

type gitLabPipeline struct {
	ID        int64  `json:"id"`
	ProjectID int64  `json:"project_id"`
	SHA       string `json:"sha"`
	Ref       string `json:"ref"`
	Status    string `json:"status"`
	WebURL    string `json:"web_url"`
}

// gitLabJob is a job, one that triggers a pipeline, or a commit's status.
type gitLabJob struct {
	ID           int64  `json:"id"`
	Name         string `json:"name"`
	Status       string `json:"status"`
	AllowFailure bool   `json:"allow_failure"`

	WebURL             string          `json:"web_url"`
	FailureReason      string          `json:"failure_reason"`
	DownstreamPipeline *gitLabPipeline `json:"downstream_pipeline"`

	// A commit's status has these instead of WebURL and FailureReason.
	TargetURL   string `json:"target_url"`
	Description string `json:"description"`
}

func (g *gitLab) Jobs(ctx context.Context, pr PullRequest) ([]Job, error) {
	pipeline, err := g.pipeline(ctx, pr)
	if err != nil || pipeline == nil {
		return nil, err
	}
	return g.pipelineJobs(ctx, pipeline, 0)
}

// pipeline finds the newest pipeline that tests the head commit, or nil. That of a merge request
// may run in a fork, or on a merge of the head with the base.
func (g *gitLab) pipeline(ctx context.Context, pr PullRequest) (*gitLabPipeline, error) {
	if pr.Number != 0 {
		mr, err := g.mergeRequest(ctx, pr.Number)
		if err != nil {
			return nil, err
		}
		if head := mr.HeadPipeline; head != nil {
			current, err := g.testsCommit(ctx, head, pr.HeadCommit)
			if current || err != nil {
				return head, err
			}
		}
	}
	pipelines, err := gitLabGet[[]*gitLabPipeline](ctx, g.api, g.route("pipelines"), url.Values{"sha": {pr.HeadCommit}})
	if len(pipelines) == 0 {
		return nil, err
	}
	return pipelines[0], nil
}

// testsCommit is false just after a push, when the head pipeline is still that of the commit before.
func (g *gitLab) testsCommit(ctx context.Context, pipeline *gitLabPipeline, commit string) (bool, error) {
	if pipeline.SHA == commit || !strings.HasPrefix(pipeline.Ref, "refs/merge-requests/") || strings.HasSuffix(pipeline.Ref, "/head") {
		return pipeline.SHA == commit, nil
	}
	type parents struct {
		IDs []string `json:"parent_ids"`
	}
	merge, err := gitLabGet[parents](ctx, g.api, fmt.Sprintf("projects/%d/repository/commits/%s", pipeline.ProjectID, url.PathEscape(pipeline.SHA)), nil)
	return slices.Contains(merge.IDs, commit), err
}

// pipelineJobs gives the failed jobs, and the pipeline itself as a job unless they account for its state.
func (g *gitLab) pipelineJobs(ctx context.Context, pipeline *gitLabPipeline, depth int) ([]Job, error) {
	whole := Job{Name: "pipeline", URL: pipeline.WebURL, State: ciState(pipeline.Status), Detail: "The pipeline's status is " + pipeline.Status + "."}
	if whole.State == CIGreen || whole.State == CINone {
		return []Job{whole}, nil
	}
	failed, err := g.failedJobs(ctx, pipeline, depth)
	if err != nil && !isDenied(err) { // a project can hide its jobs
		return nil, err
	}
	if whole.State == CIPending || len(failed) == 0 {
		failed = append(failed, whole)
	}
	return failed, nil
}

// failedJobs reads a pipeline's own jobs, those that trigger other pipelines, and external statuses.
func (g *gitLab) failedJobs(ctx context.Context, pipeline *gitLabPipeline, depth int) (failed []Job, err error) {
	project, seen := pipeline.ProjectID, map[int64]bool{}
	counts := func(id int64, status string, allowFailure bool) bool {
		first := !seen[id]
		seen[id] = true
		return first && status == "failed" && !allowFailure
	}
	route, filter := fmt.Sprintf("projects/%d/pipelines/%d", project, pipeline.ID), url.Values{"scope[]": {"failed"}}
	jobs, err := gitLabList[gitLabJob](ctx, g.api, route+"/jobs", filter)
	if err != nil {
		return nil, err
	}
	for _, job := range jobs {
		if counts(job.ID, job.Status, job.AllowFailure) {
			failed = append(failed, Job{Name: job.Name, URL: job.WebURL, State: CIFailed, Detail: job.FailureReason, writeLog: g.logWriter(project, job.ID)})
		}
	}
	triggers, err := gitLabList[gitLabJob](ctx, g.api, route+"/bridges", filter) // Servers before 19.2 have only this route.
	if err != nil {
		return failed, err
	}
	for _, trigger := range triggers {
		if !counts(trigger.ID, trigger.Status, trigger.AllowFailure) {
			continue
		}
		inner := []Job{{Name: trigger.Name, URL: trigger.WebURL, State: CIFailed, Detail: trigger.FailureReason}}
		if child := trigger.DownstreamPipeline; child != nil && depth < maxPipelineDepth {
			child.ProjectID = cmp.Or(child.ProjectID, project)
			if inner, err = g.pipelineJobs(ctx, child, depth+1); err != nil {
				return nil, err
			}
		}
		failed = append(failed, inner...)
	}
	route = fmt.Sprintf("projects/%d/repository/commits/%s/statuses", project, url.PathEscape(pipeline.SHA))
	statuses, err := gitLabList[gitLabJob](ctx, g.api, route, url.Values{"pipeline_id": {strconv.FormatInt(pipeline.ID, 10)}})
	for _, status := range statuses {
		if counts(status.ID, status.Status, status.AllowFailure) {
			failed = append(failed, Job{Name: status.Name, URL: status.TargetURL, State: CIFailed, Detail: status.Description})
		}
	}
	return failed, err
}

// logWriter streams the log, which can be too large to hold in memory.
func (g *gitLab) logWriter(project, job int64) func(context.Context, io.Writer) error {
	return func(ctx context.Context, w io.Writer) error {
		response, err := g.api.send(ctx, http.MethodGet, fmt.Sprintf("projects/%d/jobs/%d/trace", project, job), nil, nil)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		_, err = io.Copy(w, response.Body)
		return err
	}
}
