package plan

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"belay/internal/text"
)

const (
	maxDepth = 32
	// maxExpanded bounds a document with its aliases written out: a byte for each node and each byte of text.
	maxExpanded = 2 * MaxBytes
)

// document parses YAML or JSON into one kind of tree. It gives nil after reporting a mistake.
func (r *reader) document(data []byte) *yaml.Node {
	if len(data) > MaxBytes {
		r.mistakes.add(0, "the plan is larger than 4 MiB; split it into several plans")
		return nil
	}
	data, err := text.Decode(data)
	if err != nil {
		r.mistakes.add(0, "the plan is not text: %v", err)
		return nil
	}
	if r.refusePastedText(data) {
		return nil
	}
	var root *yaml.Node
	if json.Valid(data) { // the YAML parser refuses some JSON, such as escaped surrogate pairs
		tree := jsonTree{decoder: json.NewDecoder(bytes.NewReader(data)), data: data, line: 1}
		tree.decoder.UseNumber()
		root = tree.value()
	} else if root = r.yamlTree(data); root == nil {
		return nil
	}
	if budget := maxExpanded; !r.expandAliases(root, 0, &budget) {
		return nil
	}
	return root
}

// refusePastedText reports a Markdown fence or a C-style comment at the start, for which YAML's own error would mislead.
func (r *reader) refusePastedText(data []byte) bool {
	switch start := bytes.TrimSpace(data); {
	case bytes.HasPrefix(start, []byte("```")):
		r.mistakes.add(0, "the plan is inside a Markdown fence; remove the lines that start with ```")
	case bytes.HasPrefix(start, []byte("//")), bytes.HasPrefix(start, []byte("/*")):
		r.mistakes.add(0, "the plan starts with a comment that neither JSON nor YAML has; remove it, or start it with #")
	default:
		return false
	}
	return true
}

func (r *reader) yamlTree(data []byte) *yaml.Node {
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var doc yaml.Node
		err := decoder.Decode(&doc)
		switch {
		case errors.Is(err, io.EOF):
			if root == nil {
				r.mistakes.add(0, "the plan is empty; it needs a goal and steps")
			} else if bytes.ContainsRune(data, '!') {
				r.refuseTags(root, sourceLines(data))
			}
			return root
		case err != nil:
			r.syntaxError(err, data)
			return nil
		case isNull(doc.Content[0]):
		case root != nil:
			r.mistakes.add(doc.Line, "a second document starts here; a file holds one plan")
			return nil
		default:
			root = doc.Content[0]
		}
	}
}

func (r *reader) syntaxError(err error, data []byte) {
	lineAfter := func(before []byte) int { return 1 + bytes.Count(before, []byte("\n")) }
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) { // YAML may have stopped at something that JSON allows
		if e, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(data, &struct{}{})); ok {
			r.mistakes.add(lineAfter(data[:max(0, e.Offset-1)]), "not valid YAML or JSON: %v", e)
			return
		}
	}
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	var line int
	if _, err := fmt.Sscanf(message, "line %d:", &line); err == nil {
		_, message, _ = strings.Cut(message, ": ")
	}
	hint := ""
	switch {
	case strings.Contains(message, "alphabetic or numeric"), strings.Contains(message, "unknown anchor"):
		hint = `; put a value that starts with * or & in quotes, as in "*.go"`
	case strings.Contains(message, "mapping values are not allowed"):
		hint = `; put text that holds ": " in quotes, and check the indentation`
	case strings.Contains(message, "cannot start any token"):
		hint = "; indent with spaces, and put a value that starts with a symbol in quotes"
	}
	if before, _, found := bytes.Cut(data, []byte(":\u00a0")); found {
		hint = fmt.Sprintf("; line %d has a no-break space after a colon, where YAML needs a plain one", lineAfter(before))
	}
	r.mistakes.add(line, "not valid YAML or JSON: %s%s", text.Clip(message, 200), hint)
}

func sourceLines(data []byte) [][]rune {
	var lines [][]rune
	for line := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))) {
		lines = append(lines, []rune(line))
	}
	return lines
}

// refuseTags catches `! grep TODO`, from which YAML would silently drop the ! and so invert the check.
func (r *reader) refuseTags(n *yaml.Node, source [][]rune) {
	if n.Kind == yaml.ScalarNode && n.Line >= 1 && n.Line <= len(source) {
		if line := source[n.Line-1]; n.Column >= 1 && n.Column <= len(line) && line[n.Column-1] == '!' {
			r.mistakes.add(n.Line, "YAML drops a ! at the start of a value; put the whole value in quotes")
		}
	}
	for _, child := range n.Content {
		r.refuseTags(child, source)
	}
}

// expandAliases replaces aliases by what they name, and reports whether the result is within the limits of size and depth.
func (r *reader) expandAliases(n *yaml.Node, depth int, budget *int) bool {
	if *budget -= 1 + len(n.Value); *budget < 0 {
		r.mistakes.add(n.Line, "the plan's aliases expand to more than 8 MiB")
		return false
	}
	if depth > maxDepth {
		r.mistakes.add(n.Line, "the plan is nested more than %d levels deep", maxDepth)
		return false
	}
	for i, child := range n.Content {
		if child.Kind == yaml.AliasNode {
			n.Content[i] = child.Alias
		}
		if !r.expandAliases(n.Content[i], depth+1, budget) {
			return false
		}
	}
	return true
}

// jsonTree reads JSON that is known to be valid, keeping each value's line.
type jsonTree struct {
	decoder      *json.Decoder
	data         []byte
	offset, line int
}

func (t *jsonTree) value() *yaml.Node {
	token, _ := t.decoder.Token() // the text is valid
	end := int(t.decoder.InputOffset())
	t.offset, t.line = end, t.line+bytes.Count(t.data[t.offset:end], []byte("\n"))
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Line: t.line}
	switch token := token.(type) {
	case json.Delim:
		n.Kind, n.Tag = yaml.SequenceNode, ""
		if token == '{' {
			n.Kind = yaml.MappingNode
		}
		for t.decoder.More() {
			n.Content = append(n.Content, t.value())
		}
		_, _ = t.decoder.Token() // the closing bracket
	case string:
		n.Value = token
	case json.Number:
		n.Value = token.String()
	case bool:
		n.Value = strconv.FormatBool(token)
	default:
		n.Tag = "!!null"
	}
	return n
}
