package acp

import (
	_ "embed"
	"strings"
	"sync"
	"text/template"

	"belay/internal/agent"
)

// The template opens with words of its own, because agents take a leading
// slash for one of their commands.
//
//go:embed prompt.tmpl
var promptText string

var promptTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("prompt").Parse(promptText))
})

// exchange is an earlier turn, kept for an agent that cannot resume a session.
type exchange struct{ Prompt, Answer string }

// prompt carries what the protocol has no field for.
func (t *thread) prompt(turn agent.Turn) (string, error) {
	var out strings.Builder
	err := promptTemplate().Execute(&out, struct {
		Briefed, Reader                   bool
		Dir, Instructions, Prompt, Schema string
		History                           []exchange
	}{
		Briefed: t.briefed, Reader: t.spec.Isolated,
		Dir: t.spec.WorkDir(), Instructions: t.spec.Instructions, Prompt: turn.Prompt, Schema: string(turn.Schema),
		History: t.history,
	})
	return out.String(), err
}

// unfence unwraps an answer that is one Markdown code block and nothing else.
func unfence(answer string) string {
	opening, rest, _ := strings.Cut(strings.TrimSpace(answer), "\n")
	body, closed := strings.CutSuffix(rest, "\n```")
	if !closed || !strings.HasPrefix(opening, "```") || strings.Contains(body, "\n```") {
		return answer
	}
	return strings.TrimSpace(body)
}
