package forge

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
)

// gitLabAPI sends requests to GitLab's REST API. Its library is not used, because that
// parses templates when the program starts, which every one of belay's commands would wait for.
type gitLabAPI struct {
	client *http.Client // it adds the token, and turns every failure into an error
	root   string
}

// gitLabProjectRoute is the route of the project with a path such as group/name.
func gitLabProjectRoute(path string) string {
	return "projects/" + strings.ReplaceAll(url.PathEscape(path), ".", "%2E") // GitLab would read a dot as the start of a format.
}

// send gives a response whose body the caller closes. It sends body as JSON, unless that is nil.
func (api gitLabAPI) send(ctx context.Context, method, route string, query url.Values, body any) (*http.Response, error) {
	var data []byte
	var err error
	if body != nil {
		if data, err = json.Marshal(body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, api.root+"/"+route, bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	request.URL.RawQuery = query.Encode()
	request.Header.Set("Accept", "application/json")
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	return api.client.Do(request)
}

// gitLabCall decodes an answer of at most 32 MiB, and also gives its header.
func gitLabCall[T any](ctx context.Context, api gitLabAPI, method, route string, query url.Values, body any) (answer T, _ http.Header, err error) {
	response, err := api.send(ctx, method, route, query, body)
	if err != nil {
		return answer, nil, err
	}
	defer response.Body.Close()
	err = json.NewDecoder(io.LimitReader(response.Body, maxResponseBody)).Decode(&answer)
	return answer, response.Header, err
}

func gitLabGet[T any](ctx context.Context, api gitLabAPI, route string, query url.Values) (T, error) {
	answer, _, err := gitLabCall[T](ctx, api, http.MethodGet, route, query, nil)
	return answer, err
}

// gitLabList reads every page of a list.
func gitLabList[T any](ctx context.Context, api gitLabAPI, route string, filter url.Values) (all []T, err error) {
	query := url.Values{"per_page": {"100"}}
	maps.Copy(query, filter)
	for {
		page, header, err := gitLabCall[[]T](ctx, api, http.MethodGet, route, query, nil)
		if err != nil {
			return nil, err
		}
		all = append(all, page...)
		asked := query.Encode()
		maps.Copy(query, gitLabNextPage(header))
		if query.Encode() == asked {
			return all, nil
		}
	}
}

// gitLabNextPage gives the parameters that select the next page, or nil. Of a link it takes only
// the query, since a server behind a proxy may not know its own address.
func gitLabNextPage(header http.Header) url.Values {
	for link := range strings.SplitSeq(strings.Join(header.Values("Link"), ","), "<") {
		target, attributes, _ := strings.Cut(link, ">")
		if next, err := url.Parse(target); err == nil && strings.Contains(attributes, `rel="next"`) {
			return next.Query()
		}
	}
	if page := header.Get("X-Next-Page"); page != "" {
		return url.Values{"page": {page}}
	}
	return nil
}
