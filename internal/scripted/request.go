package scripted

import (
	"cmp"
	"encoding/json"
	"html"
	"net/http"
	"strings"
)

// Request is one model step as the server received it.
type Request struct {
	Thread string
	TurnID string
	Turn   int // index of the turn among those of the thread that this server saw
	Step   int // index of the request within the turn

	Model  string
	Effort string
	Kind   string // "turn" or "compaction"
	Dir    string // the thread's working directory

	Instructions string          // every developer message
	Prompt       string          // the last user message
	Output       string          // the last tool output
	Schema       json.RawMessage // of the answer, or nil
	Body         []byte

	Authorization string // the header

	codeMode bool
}

type requestBody struct {
	Model     string
	Reasoning struct{ Effort string }
	Text      struct {
		Format struct{ Schema json.RawMessage }
	}
	Metadata struct {
		Thread string `json:"thread_id"`
		TurnID string `json:"turn_id"`
		Turn   string `json:"x-codex-turn-metadata"`
	} `json:"client_metadata"`
	Tools []struct{ Name string }
	Input []struct {
		Type, Role      string
		Content, Output content
	}
}

// content is text, which the API allows as a string or as a list of parts.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(c))
	}
	var parts []struct{ Text string }
	if err := json.Unmarshal(data, &parts); err != nil {
		return err
	}
	texts := make([]string, len(parts))
	for i, part := range parts {
		texts[i] = part.Text
	}
	*c = content(strings.Join(texts, "\n"))
	return nil
}

func parseRequest(header http.Header, data []byte) (Request, error) {
	var body requestBody
	if err := json.Unmarshal(data, &body); err != nil {
		return Request{}, err
	}
	var turn struct {
		Kind string `json:"request_kind"`
	}
	metadata := cmp.Or(body.Metadata.Turn, header.Get("X-Codex-Turn-Metadata"), "{}")
	if err := json.Unmarshal([]byte(metadata), &turn); err != nil {
		return Request{}, err
	}
	r := Request{
		Thread: body.Metadata.Thread, TurnID: body.Metadata.TurnID, Kind: turn.Kind,
		Model: body.Model, Effort: body.Reasoning.Effort, Schema: body.Text.Format.Schema,
		Body: data, Authorization: header.Get("Authorization"), codeMode: true,
	}
	for _, tool := range body.Tools {
		r.codeMode = r.codeMode && tool.Name != "exec_command"
	}
	for _, item := range body.Input {
		switch text := string(item.Content); {
		case item.Role == "developer":
			r.Instructions += text + "\n"
		case item.Role == "user":
			r.Dir = cmp.Or(workingDir(text), r.Dir)
			r.Prompt = text
		case strings.HasSuffix(item.Type, "_call_output"):
			r.Output = string(item.Output)
		}
	}
	return r, nil
}

// workingDir reads the directory from the context message that Codex adds.
func workingDir(message string) string {
	_, rest, _ := strings.Cut(message, "<environment_context>")
	_, rest, _ = strings.Cut(rest, "<cwd>")
	dir, _, _ := strings.Cut(rest, "</cwd>")
	return html.UnescapeString(dir)
}
