package acp

import (
	"cmp"
	"encoding/json"
	"slices"

	sdk "github.com/coder/acp-go-sdk"
)

// call is what is known of a tool call, which agents describe in instalments.
type call struct {
	kind      sdk.ToolKind
	title     string
	command   string
	paths     []string
	output    string
	announced bool
}

func describe(kind sdk.ToolKind, title string, input json.RawMessage, locations []sdk.ToolCallLocation, content []sdk.ToolCallContent) call {
	var arguments struct{ Command string }
	_ = json.Unmarshal(input, &arguments) // the title serves where the agent's input has another shape
	c := call{kind: kind, title: title, command: arguments.Command}
	for _, location := range locations {
		c.paths = append(c.paths, location.Path)
	}
	for _, part := range content {
		switch {
		case part.Diff != nil:
			c.paths = append(c.paths, part.Diff.Path)
		case part.Content != nil && part.Content.Content.Text != nil:
			c.output += part.Content.Content.Text.Text
		}
	}
	return c
}

func (c call) with(news call) call {
	if c.kind == "" || news.kind != "" && news.kind != sdk.ToolKindOther {
		c.kind = news.kind
	}
	c.title, c.command, c.output = cmp.Or(news.title, c.title), cmp.Or(news.command, c.command), cmp.Or(news.output, c.output)
	c.paths = slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.paths, news.paths))))
	return c
}

func (c call) edits() bool {
	return c.kind == sdk.ToolKindEdit || c.kind == sdk.ToolKindDelete || c.kind == sdk.ToolKindMove
}

func value[T any](field sdk.Patch[T]) T {
	v, _ := field.Value()
	return v
}
