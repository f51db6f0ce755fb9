package forge

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	gitlab "gitlab.com/gitlab-org/api/client-go/v3"
)

// maxPipelineDepth is how deep GitLab lets child pipelines nest.
const maxPipelineDepth = 2

func (g *gitLab) Jobs(ctx context.Context, pr PullRequest) ([]Job, error) {
	pipeline, err := g.pipeline(ctx, pr)
	if err != nil || pipeline == nil {
		return nil, err
	}
	return g.pipelineJobs(ctx, pipeline, 0)
}

// pipeline finds the newest pipeline that tests the head commit, or nil. That of a merge request
// may run in a fork, or on a merge of the head with the base.
func (g *gitLab) pipeline(ctx context.Context, pr PullRequest) (*gitlab.PipelineInfo, error) {
	if pr.Number != 0 {
		mr, _, err := g.api.MergeRequests.GetMergeRequest(g.path, int64(pr.Number), nil, gitlab.WithContext(ctx))
		if err != nil {
			return nil, err
		}
		if head := mr.HeadPipeline; head != nil {
			current, err := g.testsCommit(ctx, head, pr.HeadCommit)
			if current || err != nil {
				return &gitlab.PipelineInfo{ID: head.ID, ProjectID: head.ProjectID, SHA: head.SHA, Status: head.Status, WebURL: head.WebURL}, err
			}
		}
	}
	pipelines, _, err := g.api.Pipelines.ListProjectPipelines(g.path, &gitlab.ListProjectPipelinesOptions{SHA: &pr.HeadCommit}, gitlab.WithContext(ctx))
	if len(pipelines) == 0 {
		return nil, err
	}
	return pipelines[0], nil
}

// testsCommit is false just after a push, when the head pipeline is still that of the commit before.
func (g *gitLab) testsCommit(ctx context.Context, pipeline *gitlab.Pipeline, commit string) (bool, error) {
	if pipeline.SHA == commit || !strings.HasPrefix(pipeline.Ref, "refs/merge-requests/") || strings.HasSuffix(pipeline.Ref, "/head") {
		return pipeline.SHA == commit, nil
	}
	merge, _, err := g.api.Commits.GetCommit(pipeline.ProjectID, pipeline.SHA, nil, gitlab.WithContext(ctx))
	return merge != nil && slices.Contains(merge.ParentIDs, commit), err
}

// pipelineJobs gives the failed jobs, and the pipeline itself as a job unless they account for its state.
func (g *gitLab) pipelineJobs(ctx context.Context, pipeline *gitlab.PipelineInfo, depth int) ([]Job, error) {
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
func (g *gitLab) failedJobs(ctx context.Context, pipeline *gitlab.PipelineInfo, depth int) (failed []Job, err error) {
	project, seen := pipeline.ProjectID, map[int64]bool{}
	counts := func(id int64, status string, allowFailure bool) bool {
		first := !seen[id]
		seen[id] = true
		return first && status == "failed" && !allowFailure
	}
	filter := &gitlab.ListJobsOptions{ListOptions: gitLabPage, Scope: &[]gitlab.BuildStateValue{gitlab.Failed}}
	jobs, err := gitLabList(ctx, func(options ...gitlab.RequestOptionFunc) ([]*gitlab.Job, *gitlab.Response, error) {
		return g.api.Jobs.ListPipelineJobs(project, pipeline.ID, filter, options...)
	})
	if err != nil {
		return nil, err
	}
	for _, job := range jobs {
		if counts(job.ID, job.Status, job.AllowFailure) {
			failed = append(failed, Job{Name: job.Name, URL: job.WebURL, State: CIFailed, Detail: job.FailureReason, writeLog: g.logWriter(project, job.ID)})
		}
	}
	triggers, err := gitLabList(ctx, func(options ...gitlab.RequestOptionFunc) ([]*gitlab.Bridge, *gitlab.Response, error) {
		return g.api.Jobs.ListPipelineBridges(project, pipeline.ID, filter, options...) //nolint:staticcheck // Servers before 19.2 have only this route.
	})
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
	statuses, err := gitLabList(ctx, func(options ...gitlab.RequestOptionFunc) ([]*gitlab.CommitStatus, *gitlab.Response, error) {
		return g.api.Commits.GetCommitStatuses(project, pipeline.SHA, &gitlab.GetCommitStatusesOptions{ListOptions: gitLabPage, PipelineID: &pipeline.ID}, options...)
	})
	for _, status := range statuses {
		if counts(status.ID, status.Status, status.AllowFailure) {
			failed = append(failed, Job{Name: status.Name, URL: status.TargetURL, State: CIFailed, Detail: status.Description})
		}
	}
	return failed, err
}

// logWriter streams the log, which the library's own method would hold in memory.
func (g *gitLab) logWriter(project, job int64) func(context.Context, io.Writer) error {
	return func(ctx context.Context, w io.Writer) error {
		path := fmt.Sprintf("projects/%d/jobs/%d/trace", project, job)
		request, err := g.api.NewRequest(http.MethodGet, path, nil, []gitlab.RequestOptionFunc{gitlab.WithContext(ctx)})
		if err == nil {
			_, err = g.api.Do(request, w)
		}
		return err
	}
}
