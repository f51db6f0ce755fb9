package mcp

import (
	"context"

	"belay/internal/engine"
	"belay/internal/problem"
	"belay/internal/pullrequest"
)

func (s *server) addPullRequestTools() {
	add(s, "belay_pr", publishes, "Ask the user, then push a finalized run's branch and receipt, and open or update its pull request. It never merges.", call.pullRequest)
}

type pullRequestArgs struct {
	target
	Draft  bool   `json:"draft,omitempty"`
	Base   string `json:"base,omitempty" jsonschema:"the branch to merge into"`
	Remote string `json:"remote,omitempty"`
	Follow bool   `json:"follow,omitempty" jsonschema:"go on in the background, and push gated fixes for failed jobs, comments and conflicts"`
	Rounds uint16 `json:"rounds,omitempty" jsonschema:"with follow: the most fixes"`
	Stop   bool   `json:"stop,omitempty" jsonschema:"only stop following"`
}

// published has one of its members set, as the arguments chose.
type published struct {
	Pushed    *pullrequest.Result    `json:"pushed,omitempty"`
	Following *pullrequest.Following `json:"following,omitempty"`
	Stopped   *bool                  `json:"stopped,omitempty"`
	Notices   []string               `json:"notices,omitempty"`
}

func (c call) pullRequest(ctx context.Context, in pullRequestArgs) (out published, err error) {
	req := engine.PublishRequest{Run: in.Run, Request: pullrequest.Request{Remote: in.Remote, Base: in.Base, Draft: in.Draft}}
	switch {
	case in.Rounds > 0 && !in.Follow:
		return out, problem.New(problem.Usage, "rounds needs follow")
	case in.Stop && in.Follow:
		return out, problem.New(problem.Usage, "give follow or stop, not both")
	case in.Stop:
		stopped, err := c.engine.StopFollowingPR(ctx, in.Run)
		return published{Stopped: &stopped}, err
	case in.Follow:
		following, err := c.engine.FollowPR(ctx, engine.FollowRequest{
			PublishRequest: req, Limits: pullrequest.Limits{Rounds: int(in.Rounds)}, Detach: true,
			Notify: func(message string) { out.Notices = append(out.Notices, clip(message, 400)) },
		})
		out.Following = &following
		return out, err
	}
	result, err := c.engine.PublishPR(ctx, req)
	if body := clip(result.Body, 4000); body != result.Body {
		result.Body, out.Notices = body, []string{"the body is cut short; belay_receipt has the whole account"}
	}
	out.Pushed = &result
	return out, err
}
