package mcp

import (
	"context"
	"crypto/rand"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/internal/problem"
)

const (
	// From this version of the protocol on, a server returns its question, and the client repeats the call with the answer.
	roundTripVersion = "2026-07-28"
	questionID       = "question"
	// answerTimeout is how long a call waits to be repeated.
	answerTimeout = time.Hour
)

// toolFunc carries out a tool call. elicit is nil if the client cannot ask its user.
type toolFunc func(ctx context.Context, elicit elicitor) *sdk.CallToolResult

// exchange is a call that waits between round trips. It goes on from its
// question, never from the start, so an answer applies only to what was shown.
type exchange struct {
	results chan *sdk.CallToolResult // its questions, and then its end
	answers chan *sdk.ElicitResult
	cancel  context.CancelFunc
}

// runCall calls do, and sends its questions in the way that the client's version of the protocol requires.
func (s *server) runCall(ctx context.Context, req *sdk.CallToolRequest, do toolFunc) *sdk.CallToolResult {
	var x *exchange
	switch token := req.Params.RequestState; {
	case token != "":
		found, ok := s.suspended.LoadAndDelete(token)
		if !ok {
			return failed(problem.New(problem.Paused, "that question is no longer open; call the tool again"))
		}
		x = found.(*exchange)
		answer, _ := req.Params.InputResponses[questionID].(*sdk.ElicitResult)
		x.answers <- answer
	case !canAsk(req):
		return do(ctx, nil)
	case req.ProtocolVersion() < roundTripVersion:
		return do(ctx, req.Session.Elicit)
	default:
		x = s.begin(do)
	}
	defer context.AfterFunc(ctx, x.cancel)()
	return <-x.results
}

func (s *server) begin(do toolFunc) *exchange {
	ctx, cancel := context.WithCancel(s.ctx)
	// There is room for a question that expires unread, and for the end that follows it.
	x := &exchange{results: make(chan *sdk.CallToolResult, 2), answers: make(chan *sdk.ElicitResult, 1), cancel: cancel}
	elicit := func(ctx context.Context, params *sdk.ElicitParams) (*sdk.ElicitResult, error) {
		ctx, cancel := context.WithTimeout(ctx, answerTimeout)
		defer cancel()
		token := rand.Text()
		s.suspended.Store(token, x)
		defer s.suspended.Delete(token)
		x.results <- &sdk.CallToolResult{InputRequests: sdk.InputRequestMap{questionID: params}, RequestState: token}
		select {
		case answer := <-x.answers:
			return answer, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	s.calls.Go(func() {
		defer cancel()
		x.results <- do(ctx, elicit)
	})
	return x
}
