package play

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"

	"belay/internal/agent"
	"belay/internal/config"
	"belay/internal/proc"
)

// StandIn is an agent.Backend that acts a play out itself, with no Codex and no
// sandbox. It is for the demo where Codex is absent, and for unit tests.
type StandIn struct{ Play *Play }

// Describe says that the agent is simulated.
func (StandIn) Describe(context.Context) (agent.Info, error) {
	return agent.Info{Name: "simulated", Provider: "scripted", Custom: true, Default: config.Model{Name: "scripted"}}, nil
}

// Open starts a thread.
func (s StandIn) Open(_ context.Context, spec agent.Spec) (agent.Thread, error) {
	return &standInThread{s.Play, spec, rand.Text()}, nil
}

// Close has nothing to end.
func (StandIn) Close() error { return nil }

type standInThread struct {
	play *Play
	spec agent.Spec
	id   string
}

func (t *standInThread) ID() string { return t.id }
func (t *standInThread) Close()     {}

func (t *standInThread) Turn(ctx context.Context, turn agent.Turn) (string, error) {
	request := Request{Thread: t.id, Turn: rand.Text(), Instructions: t.spec.Instructions, Prompt: turn.Prompt, Schema: turn.Schema}
	for ctx.Err() == nil {
		var err error
		switch move, _ := t.play.Next(request); move.Verb {
		case "say":
			return move.Text, nil
		case "fail":
			return "", &agent.Fault{Kind: agent.Transient, Message: move.Text}
		case "hang":
			<-ctx.Done()
		case "sh":
			turn.Observe(agent.Activity{Kind: agent.Command, Text: move.Text})
			err = proc.Run(ctx, proc.Cmd{Args: []string{"sh", "-c", move.Text}, Dir: t.spec.Sandbox.Dir})
			if _, ran := proc.ExitCode(err); ran {
				err = nil
			}
		case "patch":
			path, content := move.File()
			turn.Observe(agent.Activity{Kind: agent.Edit, Paths: []string{path}})
			path = filepath.Join(t.spec.Sandbox.Dir, path)
			err = errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content+"\n"), 0o644))
		}
		if err != nil {
			return "", err
		}
	}
	return "", context.Cause(ctx)
}
