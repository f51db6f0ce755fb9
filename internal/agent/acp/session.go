package acp

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"belay/internal/agent"
	"belay/internal/sandbox"
)

// maxLine bounds one update from the agent. The SDK allows other messages 10 MiB.
const maxLine = 128 << 20

// session is one process of the agent, in one of its conversations.
type session struct {
	process *process
	conn    *sdk.Connection
	spec    agent.Spec
	feed    *feed
	drained chan struct{} // closed once the last update is handled
	readErr error         // set before drained is closed

	id            sdk.SessionId
	name, version string
	options       []sdk.SessionConfigOption
}

// start starts the agent's program in the thread's sandbox.
func (t *thread) start() (s *session, err error) {
	s = &session{spec: t.spec, feed: newFeed(t.spec.WorkDir()), name: filepath.Base(t.args[0]), drained: make(chan struct{})}
	output, stdout := io.Pipe()
	if s.process, err = t.agent.spawn(t.spec.Confiner, t.policy, sandbox.Command{Args: t.args, Dir: t.dir}, stdout); err != nil {
		return nil, err
	}
	messages, forward := io.Pipe()
	s.conn = sdk.NewConnection(s.serve, s.process.stdin, messages)
	s.conn.SetLogger(slog.New(slog.DiscardHandler))
	go func() {
		<-s.conn.Done()
		_ = messages.Close()
	}()
	go func() {
		s.readErr = s.read(output, forward)
		_, _ = output.Close(), forward.Close()
		close(s.drained)
	}()
	return s, nil
}

// read handles updates itself and forwards the rest, because the SDK hangs up
// on an agent that gets 1,024 updates ahead of their handler.
func (s *session) read(output io.Reader, forward io.Writer) error {
	lines := bufio.NewScanner(output)
	lines.Buffer(nil, maxLine)
	for lines.Scan() {
		var message struct {
			Method string
			Params json.RawMessage
		}
		var update sdk.SessionNotification
		switch {
		case json.Unmarshal(lines.Bytes(), &message) != nil: // some agents print a banner
		case message.Method != sdk.ClientMethodSessionUpdate:
			if _, err := fmt.Fprintf(forward, "%s\n", lines.Bytes()); err != nil {
				return bufio.ErrTooLong
			}
		case json.Unmarshal(message.Params, &update) == nil:
			s.feed.add(update)
		}
	}
	return lines.Err()
}

// serve answers the agent's requests. Belay offers it no files and no terminal.
func (s *session) serve(_ context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	if method != sdk.ClientMethodSessionRequestPermission {
		return nil, sdk.NewMethodNotFound(method)
	}
	var request sdk.RequestPermissionRequest
	if err := json.Unmarshal(params, &request); err != nil {
		return nil, sdk.NewInvalidParams(err.Error())
	}
	return sdk.RequestPermissionResponse{Outcome: s.decide(request)}, nil
}

// begin takes up the conversation id if the agent can, and otherwise a new one.
func (s *session) begin(ctx context.Context, version string, id sdk.SessionId, dir string) error {
	hello, err := sdk.SendRequest[sdk.InitializeResponse](s.conn, ctx, sdk.AgentMethodInitialize, sdk.InitializeRequest{
		ProtocolVersion: sdk.ProtocolVersionNumber, ClientInfo: &sdk.Implementation{Name: "belay", Version: version},
	})
	if err != nil {
		return err
	}
	if hello.AgentInfo != nil {
		s.name, s.version = hello.AgentInfo.Name, hello.AgentInfo.Version
	}
	if hello.ProtocolVersion != sdk.ProtocolVersionNumber {
		return s.fault(agent.Rejected, "speaks version %d of the Agent Client Protocol, and belay speaks %d", hello.ProtocolVersion, sdk.ProtocolVersionNumber)
	}
	can := hello.AgentCapabilities
	if id != "" && (can.LoadSession || can.SessionCapabilities.Resume != nil) {
		method := sdk.AgentMethodSessionLoad
		if can.SessionCapabilities.Resume != nil {
			method = sdk.AgentMethodSessionResume // the same, without a replay of the history
		}
		old, err := sdk.SendRequest[sdk.LoadSessionResponse](s.conn, ctx, method,
			sdk.LoadSessionRequest{SessionId: id, Cwd: dir, McpServers: []sdk.McpServer{}})
		if err == nil {
			s.id, s.options = id, old.ConfigOptions
			return nil
		}
	}
	fresh, err := sdk.SendRequest[sdk.NewSessionResponse](s.conn, ctx, sdk.AgentMethodSessionNew,
		sdk.NewSessionRequest{Cwd: dir, McpServers: []sdk.McpServer{}})
	s.id, s.options = fresh.SessionId, fresh.ConfigOptions
	return err
}

// ask waits for the agent's own reply even once ctx ends, as interrupt bounds that wait.
func (s *session) ask(ctx context.Context, prompt string, observe func(agent.Activity)) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	s.feed.start(s.id, observe)
	reply, err := sdk.SendRequest[sdk.PromptResponse](s.conn, context.WithoutCancel(ctx), sdk.AgentMethodSessionPrompt,
		sdk.PromptRequest{SessionId: s.id, Prompt: []sdk.ContentBlock{sdk.TextBlock(prompt)}})
	answer, usedTools := s.feed.finish()
	if used := tokens(reply.Usage); used.Total() > 0 && observe != nil && (!usedTools || s.name != openCode) {
		observe(agent.Activity{Kind: agent.Used, Model: s.selected(sdk.SessionConfigOptionCategoryModel), Tokens: used})
	}
	if err != nil {
		return "", err
	}
	return answer, s.stopped(reply.StopReason)
}

// interrupt asks the agent to end its turn, and soon ends it regardless.
func (s *session) interrupt() {
	time.AfterFunc(cancelGrace, s.process.kill)
	_ = s.conn.SendNotification(context.Background(), sdk.AgentMethodSessionCancel, sdk.CancelNotification{SessionId: s.id})
}

// stop returns once the agent and its commands are gone.
func (s *session) stop() {
	s.process.kill()
	<-s.process.ended
	<-s.drained
}
