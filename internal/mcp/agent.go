package mcp

import (
	"context"
	"encoding/json"
	"io"

	"belay/internal/engine"
	"belay/internal/inspect"
	"belay/internal/run"
)

type agentArgs struct {
	target
	Agent string `json:"agent" jsonschema:"an agent's id"`
}

func (c call) stopAgent(ctx context.Context, in agentArgs) (status, error) {
	return c.report(c.engine.Stop(ctx, in.Run, in.Agent))
}

type restartArgs struct {
	agentArgs
	Note string `json:"note,omitempty" jsonschema:"added to its prompt"`
}

func (c call) restartAgent(ctx context.Context, in restartArgs) (status, error) {
	return c.report(c.engine.Retry(ctx, in.Run, engine.Retry{Agent: in.Agent, Note: in.Note}, engine.Order{Detach: true}))
}

type detailArgs struct {
	agentArgs
	paging
}

type agentDetail struct {
	run.AgentStatus
	Result json.RawMessage `json:"result,omitempty"`
}

// agentDetail is a line of JSON about the agent, and then its log, prompts included.
func (c call) agentDetail(ctx context.Context, in detailArgs) (textPage, error) {
	r, err := c.engine.Load(ctx, in.Run)
	if err != nil {
		return textPage{}, err
	}
	return pageOf(in.Offset, func(w io.Writer) error {
		v := c.engine.View(r)
		if a, ok := v.Agent(inspect.ExactID(in.Agent)); ok {
			if _, err := io.WriteString(w, encode(agentDetail{a.AgentStatus, v.Answer(a.Key).Result})+"\n"); err != nil {
				return err
			}
		}
		return c.writeLogs(ctx, w, r, inspect.LogQuery{Agent: in.Agent})
	})
}
