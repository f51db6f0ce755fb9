package acp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"belay/internal/agent"
	"belay/internal/proc"
	"belay/internal/text"
)

const maxMessage = 1000 // runes

// The protocol's error codes.
const (
	codeAuthRequired   = -32000
	codeInvalidRequest = -32600
	codeNoSuchMethod   = -32601
	codeInvalidParams  = -32602
)

func (s *session) fault(kind agent.FaultKind, format string, args ...any) *agent.Fault {
	message := strings.Join(strings.Fields(s.name+" "+fmt.Sprintf(format, args...)), " ")
	return &agent.Fault{Kind: kind, Message: text.Line(text.Clip(message, maxMessage))}
}

// fail stops the session and says why a request failed. Only codes decide: the
// protocol has none for a rate or usage limit, so those count as an outage.
func (s *session) fail(ctx context.Context, err error) error {
	hungUp := false
	select {
	case <-s.conn.Done():
		hungUp = true
	default:
	}
	s.stop()
	reply, ok := errors.AsType[*sdk.RequestError](err)
	exit, exited := errors.AsType[*proc.ExitError](s.process.err)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case !ok:
		return err
	case reply.Code == codeAuthRequired:
		return s.fault(agent.LoggedOut, "is not logged in (%s): log in with its own command, or name its key's variable in the setting sandbox.pass_env", reply.Message)
	case s.readErr != nil:
		return s.fault(agent.Transient, "sent a message that is too long to read")
	case exited:
		return s.fault(agent.Transient, "exited with %d before it answered. %s", exit.Code, exit.Stderr)
	case hungUp:
		return s.fault(agent.Transient, "ended before it answered")
	case reply.Code == codeInvalidRequest, reply.Code == codeNoSuchMethod, reply.Code == codeInvalidParams:
		return s.fault(agent.Rejected, "refused the request: %s", reply.Message)
	}
	var detail struct{ ErrorName, Details string }
	_ = json.Unmarshal(reply.Data, &detail) // its shape is the agent's own
	if detail.ErrorName == openCodeContextFull {
		return s.fault(agent.ContextFull, "ran out of context: %s", reply.Message)
	}
	if detail.Details != "" {
		reply.Message += ": " + detail.Details
	}
	return s.fault(agent.Transient, "failed: %s", reply.Message)
}

// stopped is nil only for a turn that ran to its end.
func (s *session) stopped(reason sdk.StopReason) error {
	switch reason {
	case sdk.StopReasonEndTurn:
		return nil
	case sdk.StopReasonRefusal:
		return s.fault(agent.Rejected, "refused to go on with this request")
	case sdk.StopReasonMaxTokens, sdk.StopReasonMaxTurnRequests:
		return s.fault(agent.Transient, "reached its own limit for one turn")
	default:
		return s.fault(agent.Transient, "ended its turn early")
	}
}
