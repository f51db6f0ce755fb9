package acp

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"belay/internal/agent"
	"belay/internal/config"
	"belay/internal/proc"
	"belay/internal/sandbox"
)

// TestMain lets the test binary play an agent, for what the real one in the
// contract test never does, and play a belay that is about to be killed.
func TestMain(m *testing.M) {
	switch append(os.Args, "")[1] {
	case "agent":
		fmt.Println("a banner that is not JSON")
		f := &fake{ready: make(chan struct{})}
		f.conn = sdk.NewConnection(f.serve, os.Stdout, os.Stdin)
		close(f.ready)
		time.Sleep(time.Minute)
	case "belay":
		confiner, _, _ := sandbox.New(context.Background(), sandbox.Options{Settings: config.Sandbox{Off: true}})
		thread, err := New(Options{Command: []string{os.Args[0], "agent"}}).
			Open(context.Background(), agent.Spec{Confiner: confiner, Sandbox: sandbox.Policy{Dir: os.Args[2], Scratch: os.Args[2]}})
		if err == nil {
			_, err = thread.Turn(context.Background(), agent.Turn{Prompt: "do:spawn"})
		}
		fmt.Fprintln(os.Stderr, err)
	default:
		os.Exit(m.Run())
	}
}

// fake forgets its sessions unless told otherwise, and does what the prompt's last "do:" says.
type fake struct {
	conn  *sdk.Connection
	ready chan struct{}
}

func (f *fake) serve(ctx context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	<-f.ready
	switch method {
	case sdk.AgentMethodInitialize:
		return json.RawMessage(`{"protocolVersion":1,"agentCapabilities":{"loadSession":true},"agentInfo":{"name":"Fake","version":"7"}}`), nil
	case sdk.AgentMethodSessionLoad:
		if os.Getenv("FAKE_REMEMBERS") != "" {
			return struct{}{}, nil
		}
	case sdk.AgentMethodSessionNew:
		if len(os.Args) > 2 {
			return nil, sdk.NewAuthRequired(nil)
		}
		return json.RawMessage(`{"sessionId":"s` + fmt.Sprint(os.Getpid()) + `","configOptions":[{"id":"m","name":"Model","type":"select",
			"category":"model","currentValue":"small","options":[{"value":"small","name":"Small"}]}]}`), nil
	case sdk.AgentMethodSessionPrompt:
		var request sdk.PromptRequest
		if err := json.Unmarshal(params, &request); err != nil {
			return nil, sdk.NewInvalidParams(err.Error())
		}
		return f.act(ctx, request)
	}
	return nil, sdk.NewMethodNotFound(method)
}

func (f *fake) act(ctx context.Context, request sdk.PromptRequest) (any, *sdk.RequestError) {
	prompt := request.Prompt[0].Text.Text
	order, _, _ := strings.Cut(prompt[strings.LastIndex(prompt, "do:")+3:], "\n")
	verb, argument, _ := strings.Cut(order, " ")
	send := func(update sdk.SessionUpdate) {
		_ = f.conn.SendNotification(ctx, sdk.ClientMethodSessionUpdate, sdk.SessionNotification{SessionId: request.SessionId, Update: update})
	}
	say := func(text string) { send(sdk.UpdateAgentMessageText(text)) }
	switch verb {
	case "echo":
		say(prompt)
	case "sh":
		out, _ := proc.Output(ctx, proc.Cmd{Args: []string{"sh", "-c", argument}})
		say(string(out))
	case "flood":
		say("progress")
		send(sdk.StartToolCall("c", "look"))
		for range 3000 {
			say("x")
		}
	case "ask":
		reply, _ := sdk.SendRequest[sdk.RequestPermissionResponse](f.conn, ctx, sdk.ClientMethodSessionRequestPermission, json.RawMessage(
			`{"sessionId":"s","toolCall":{"toolCallId":"c","kind":"`+argument+`"},"options":[
			{"optionId":"always","kind":"allow_always","name":"a"},{"optionId":"yes","kind":"allow_once","name":"y"},{"optionId":"no","kind":"reject_once","name":"n"}]}`))
		say(string(reply.Outcome.Selected.OptionId))
	case "stop":
		return sdk.PromptResponse{StopReason: sdk.StopReason(argument)}, nil
	case "fail":
		var failure sdk.RequestError
		_ = json.Unmarshal([]byte(argument), &failure)
		return nil, &failure
	case "crash":
		fmt.Fprint(os.Stderr, "out of cheese")
		os.Exit(3)
	case "spawn":
		_, _ = proc.Detach(proc.Cmd{Args: []string{"sh", "-c", "echo $$ >pid.new; mv pid.new pid; exec sleep 60"}})
		time.Sleep(time.Minute)
	case "ignore":
		send(sdk.StartToolCall("c", "wait", sdk.WithStartStatus(sdk.ToolCallStatusInProgress)))
		time.Sleep(time.Minute)
	}
	return sdk.PromptResponse{StopReason: sdk.StopReasonEndTurn}, nil
}
