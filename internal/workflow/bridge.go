package workflow

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"unicode/utf8"

	"belay/internal/pattern"
	"belay/internal/plan"
	"belay/internal/schema"
	"belay/internal/suggest"
	"belay/internal/text"
)

// message is what js/runtime.js sends, beside a body whose form depends on Op.
type message struct {
	Op      string   `json:"op"`
	Promise int      `json:"promise"`
	Phase   string   `json:"phase"` // the current one; it depends on timing, so it is left out of a call's key
	Stack   string   `json:"stack"`
	Known   []string `json:"known"`
}

// receive is the only function of Go's that a script can call. An error ends the pass even if the script catches it.
func (m *interpreter) receive(args []any) (any, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.abandoned || m.err != nil || len(args) != 2 {
		m.vm.Interrupt()
		return nil, errors.New("the workflow has ended")
	}
	head, _ := args[0].(string)
	body, _ := args[1].(string)
	var msg message
	var reply string
	err := json.Unmarshal([]byte(head), &msg)
	if len(body) > maxMessageBytes && msg.Op != "log" {
		err = limitError("a prompt or result is larger than %d MiB", maxMessageBytes>>20)
	} else if err == nil {
		reply, err = m.handle(msg, body)
	}
	if err == nil {
		return reply, nil
	}
	m.err = err
	if !errors.Is(err, errMetaDeclared) {
		f, ok := errors.AsType[*scriptError](err)
		if !ok {
			f = &scriptError{Name: usageErrorClass, Message: err.Error()}
		}
		f.Stack, m.err = cmp.Or(f.Stack, msg.Stack), f
	}
	return nil, err
}

func (m *interpreter) handle(msg message, body string) (string, error) {
	switch msg.Op {
	case "agent":
		return "", m.agent(msg, []byte(body))
	case "step":
		return "", m.step(msg, []byte(body))
	case "lines", "changes":
		m.counts.lookups++
		if m.counts.lookups > maxLookups {
			return "", limitError("the script calls lines() or changes() more than %d times", maxLookups)
		}
		if msg.Op == "changes" {
			return "", m.queue(request{promise: msg.Promise, size: len(body), span: &body})
		}
		return "", m.queue(request{promise: msg.Promise, size: len(body), path: body})
	case "phase":
		m.counts.phases++
		if m.counts.phases > maxPhaseChanges {
			return "", limitError("the script changes phase more than %d times", maxPhaseChanges)
		}
		m.notes = append(m.notes, note{phase: true, text: body})
	case "log":
		m.log(body)
	case "meta":
		return "", m.declare([]byte(body))
	case "budget":
		reply, err := json.Marshal(struct {
			Budget
			Agents int `json:"agents"`
		}{m.budget(), m.agentCap() - m.counts.agents})
		return string(reply), err
	case "dry-run":
		if m.isDryRun {
			return "yes", nil
		}
	case "hint":
		return suggest.Hint(body, msg.Known), nil
	case "file":
		content, err := files.ReadFile(body)
		return string(content), err
	case "return":
		m.result = json.RawMessage(body)
	case "throw":
		f := new(scriptError)
		return "", cmp.Or(json.Unmarshal([]byte(body), f), error(f))
	}
	return "", nil
}

func (m *interpreter) agentCap() int {
	return min(cmp.Or(m.limits.Agents, m.meta.MaxAgents), MaxAgents)
}

func (m *interpreter) agent(msg message, body []byte) error {
	var asked struct {
		Prompt, Label, Phase, Model, Effort, AgentType string
		Schema                                         json.RawMessage
	}
	err := json.Unmarshal(body, &asked)
	if err != nil {
		return err
	}
	m.counts.agents++
	if m.counts.agents > m.agentCap() {
		return limitError("the script starts more than its limit of %s; meta.maxAgents can be up to %d",
			text.Count(m.agentCap(), "agent"), MaxAgents)
	}
	// In a real run only the one call fails, so that the answers which are paid for still count.
	if n := utf8.RuneCountInString(asked.Prompt); m.isDryRun && n > maxPromptRunes {
		return fmt.Errorf("a prompt has %d characters, and the limit is %d; have the agent read large data from the repository", n, maxPromptRunes)
	}
	if asked.AgentType != "" {
		m.notice(fmt.Sprintf("belay has no agent types, so an agent with agentType %.40q runs as an ordinary read-only agent", asked.AgentType))
	}
	call := &AgentCall{Prompt: asked.Prompt, Model: asked.Model, Effort: asked.Effort}
	if asked.Schema != nil {
		if call.Schema, err = schema.Compile(asked.Schema); err != nil {
			return err
		}
	}
	call.Call = m.names.call(body, asked.Label, cmp.Or(asked.Phase, msg.Phase), asked.Prompt)
	return m.queue(request{promise: msg.Promise, size: len(body), agent: call})
}

func (m *interpreter) step(msg message, body []byte) error {
	var asked struct {
		plan.Step
		Phase  string   `json:"phase"`
		Likely []string `json:"likely"`
	}
	if err := json.Unmarshal(body, &asked); err != nil {
		return err
	}
	m.counts.steps++
	if m.counts.steps > plan.MaxSteps {
		return limitError("the script starts more than %d steps", plan.MaxSteps)
	}
	call := &StepCall{Call: m.names.call(body, asked.ID, cmp.Or(asked.Phase, msg.Phase), asked.Goal), Step: asked.Step, Likely: asked.Likely}
	call.Step.ID = call.ID
	return m.queue(request{promise: msg.Promise, size: len(body), step: call})
}

func (m *interpreter) queue(r request) error {
	if m.waiting += r.size; m.waiting > m.limits.Memory {
		return &scriptError{Message: noMemory}
	}
	m.requests = append(m.requests, r)
	return nil
}

func (m *interpreter) log(line string) {
	m.counts.logs++
	switch {
	case m.counts.logs <= maxLogLines:
		m.notes = append(m.notes, note{text: text.Clip(line, maxLogRunes)})
	case m.counts.logs == maxLogLines+1:
		m.notes = append(m.notes, note{text: fmt.Sprintf("the log is cut here, after %d lines", maxLogLines)})
	}
}

// notice says something once, in the preview and in the log.
func (m *interpreter) notice(line string) {
	if !slices.Contains(m.meta.Notices, line) {
		m.meta.Notices = append(m.meta.Notices, line)
		m.log(line)
	}
}

func (m *interpreter) declare(body []byte) error {
	if err := json.Unmarshal(body, &m.meta); err != nil {
		return err
	}
	for i, raw := range m.meta.Scope {
		clean, err := pattern.Clean(raw)
		if err != nil {
			return fmt.Errorf("meta.scope has the path %.80q, which %w", raw, err)
		}
		m.meta.Scope[i] = clean
	}
	m.declarative = len(m.meta.Phases) > 0 && len(m.meta.Phases[0].Agents) > 0
	if m.metaOnly {
		return errMetaDeclared
	}
	return nil
}

// insideRoot reports whether a path that a model may have written is safe to look up.
func insideRoot(path string) bool {
	return fs.ValidPath(path) && path != "." && !strings.ContainsAny(path, "\x00\n\r") && !pattern.InGit(path)
}
