package forge

import (
	"context"
	"fmt"
	"net/http"
)

type graphQLRequest struct {
	Query     string         `json:"query"`
	Variables *pageVariables `json:"variables,omitempty"`
}

type pageVariables struct {
	Owner  string `json:"owner"`
	Name   string `json:"name"`
	Number int    `json:"number"`
	After  string `json:"after,omitempty"`
}

// query runs a GraphQL query. The transport has turned any errors in the answer into err.
func query[T any](ctx context.Context, g *gitHub, body graphQLRequest) (T, error) {
	var answer struct{ Data T }
	request, err := g.api.NewRequest(ctx, http.MethodPost, g.graphQLURL, body)
	if err == nil {
		_, err = g.api.Do(request, &answer)
	}
	return answer.Data, err
}

const listQuery = `query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    list: %s(first: 100, after: $after) { nodes { %s } pageInfo { hasNextPage endCursor } }
  } }
}`

// queryList reads some fields from every page of one of a pull request's lists.
func queryList[T any](ctx context.Context, g *gitHub, number int, list, fields string) (nodes []T, err error) {
	type page struct {
		Nodes    []T
		PageInfo struct {
			HasNextPage bool
			EndCursor   string
		}
	}
	type data struct {
		Repository struct{ PullRequest struct{ List page } }
	}
	variables := &pageVariables{Owner: g.owner, Name: g.name, Number: number}
	for {
		answer, err := query[data](ctx, g, graphQLRequest{fmt.Sprintf(listQuery, list, fields), variables})
		got := answer.Repository.PullRequest.List
		nodes = append(nodes, got.Nodes...)
		if err != nil || !got.PageInfo.HasNextPage {
			return nodes, err
		}
		variables.After = got.PageInfo.EndCursor
	}
}

// Login uses GraphQL because REST refuses to name an app, such as GitHub Actions.
func (g *gitHub) Login(ctx context.Context) (string, error) {
	answer, err := query[struct{ Viewer struct{ Login string } }](ctx, g, graphQLRequest{Query: "query { viewer { login } }"})
	return answer.Viewer.Login, err
}
