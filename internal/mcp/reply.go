package mcp

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/internal/consent"
	"belay/internal/problem"
	"belay/internal/run"
)

// failure is the reply of a call that did not do what was asked.
type failure struct {
	Error    string       `json:"error"`
	Exit     problem.Kind `json:"exit"` // as the command would
	ID       string       `json:"id,omitempty"`
	State    run.State    `json:"state,omitempty"`
	Next     []string     `json:"next,omitempty"`
	MustType string       `json:"user_must_type,omitempty"`
}

// runError is an error, and the run that it left behind.
type runError struct {
	error
	id    string
	state run.State
}

func (e *runError) Unwrap() error { return e.error }

func failed(err error) *sdk.CallToolResult {
	f := failure{Error: err.Error(), Exit: problem.KindOf(err)}
	if p, ok := errors.AsType[*problem.Error](err); ok {
		f.Error, f.Next = p.Cause.Error(), p.Next
	}
	if left, ok := errors.AsType[*runError](err); ok {
		f.ID, f.State = left.id, left.state
	}
	if open, ok := errors.AsType[*consent.UnansweredError](err); ok {
		f.Error = "only the user can answer this, and no answer came through the client: " + open.Question.Text
		f.Next, f.MustType = nil, open.Question.Command
	}
	f.Error = clip(f.Error, 4000)
	result := reply(encode(f))
	result.IsError = true
	return result
}

// succeeded gives a document as it is, and anything else as JSON. There is no
// structured copy, which would double every reply.
func succeeded[T any](value T) *sdk.CallToolResult {
	page, isText := any(value).(textPage)
	switch {
	case !isText:
		return reply(encode(value))
	case page.Next == 0:
		return reply(page.text)
	}
	return reply(page.text, encode(page))
}

func reply(texts ...string) *sdk.CallToolResult {
	result := &sdk.CallToolResult{}
	for _, text := range texts {
		result.Content = append(result.Content, &sdk.TextContent{Text: text})
	}
	return result
}

// encode is for belay's own types, none of which can fail to encode.
func encode[T any](value T) string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return strings.TrimSuffix(out.String(), "\n")
}
