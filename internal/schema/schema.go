// Package schema turns an ordinary JSON Schema into the strict form that the
// model API enforces, and checks a model's answer against the original.
package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"

	// Chosen because it does no work at start-up.
	"github.com/google/jsonschema-go/jsonschema"

	"belay/internal/text"
)

const (
	maxBytes       = 1 << 20
	maxAnswerBytes = 8 << 20
	maxDepth       = 100
	maxCached      = 128
	wrapperKey     = "value" // holds an answer that is not an object
)

// Schema is a compiled JSON Schema (2020-12 or draft 7). It is safe for concurrent use.
type Schema struct {
	original *jsonschema.Resolved
	root     *form
	wrapped  bool
	strict   json.RawMessage
}

var cache struct {
	sync.Mutex
	schemas map[string]*Schema
}

// Compile checks and converts a schema. It never loads a file or URL.
// Results are cached by content, so compiling once per agent is cheap.
func Compile(raw json.RawMessage) (*Schema, error) {
	if len(raw) > maxBytes {
		return nil, fmt.Errorf("the schema is larger than %d MiB", maxBytes>>20)
	}
	cache.Lock()
	defer cache.Unlock()
	if s := cache.schemas[string(raw)]; s != nil {
		return s, nil
	}
	s, err := compile(raw)
	if err != nil {
		return nil, fmt.Errorf("the schema is not valid: %w", err)
	}
	if cache.schemas == nil || len(cache.schemas) == maxCached {
		cache.schemas = map[string]*Schema{}
	}
	cache.schemas[string(raw)] = s
	return s, nil
}

func compile(raw json.RawMessage) (*Schema, error) {
	doc, err := parse(raw)
	if err != nil {
		return nil, err
	}
	if !doc.is("object") {
		return nil, errors.New(`it must be an object, such as {"type": "string"}`)
	}
	if err := precheck(doc); err != nil {
		return nil, err
	}
	var original jsonschema.Schema
	if err := json.Unmarshal(raw, &original); err != nil {
		return nil, err
	}
	if original.Schema != "" && !strings.Contains(original.Schema, "2020-12") {
		original.Schema = "http://json-schema.org/draft-07/schema#"
	} else {
		original.Schema = ""
	}
	s := &Schema{}
	if s.original, err = original.Resolve(nil); err != nil {
		return nil, err
	}
	c := converter{doc: doc, refs: map[string]*form{}, defs: object()}
	s.root = c.convert(doc)
	if c.forms > maxParts {
		return nil, errTooManyParts()
	}
	strict := s.root.strict
	if kind := strict.get("type"); !kind.is("string") || kind.text != "object" {
		s.wrapped = true
		strict = closeObject(object().set("type", str("object")), object().set(wrapperKey, strict))
	}
	if len(c.defs.keys) > 0 {
		strict.set("$defs", c.defs)
	}
	s.strict = strict.json()
	return s, nil
}

// Strict is the schema to send to the model: an object at the root, every
// property required and in its original order, optional ones nullable, and no
// others allowed. What that form cannot describe, such as an object with free
// keys, is asked for as JSON text in a string. Do not modify the result.
func (s *Schema) Strict() json.RawMessage { return s.strict }

// Accept reads an answer to Strict and returns it in the original schema's
// shape. Its error is short, and fit to show to the model when asking again.
func (s *Schema) Accept(answer string) (json.RawMessage, error) {
	if len(answer) > maxAnswerBytes {
		return nil, fmt.Errorf("the answer is larger than %d MiB", maxAnswerBytes>>20)
	}
	v, err := parse([]byte(answer))
	if err != nil {
		return nil, fmt.Errorf("the answer must be one JSON value and nothing else: %w", err)
	}
	if s.wrapped && len(v.keys) == 1 && v.keys[0] == wrapperKey {
		v = v.get(wrapperKey)
	}
	restored := s.root.restore(v).json()
	var instance any
	if err = json.Unmarshal(restored, &instance); err == nil {
		err = s.original.Validate(instance)
	}
	if err != nil {
		return nil, fmt.Errorf("the answer does not match the schema: %s", shortMessage(err))
	}
	return restored, nil
}

// Example is a placeholder in the schema's shape, for dry runs. It need not
// meet constraints such as a pattern.
func (s *Schema) Example() json.RawMessage {
	left := 1000
	return s.root.example(0, &left).json()
}

// shortMessage keeps the innermost place and cause of a validation error. A long
// quoted value is cut from the middle, as the rule that it broke comes last.
func shortMessage(err error) string {
	for inner := errors.Unwrap(err); inner != nil && strings.HasPrefix(inner.Error(), "validating "); inner = errors.Unwrap(err) {
		err = inner
	}
	message := strings.NewReplacer("validating root: ", "", "validating ", "", "/properties/", "/",
		"<invalid reflect.Value>", "null").Replace(err.Error())
	if runes := []rune(text.Line(message)); len(runes) > 240 {
		return string(runes[:120]) + "…" + string(runes[len(runes)-120:])
	}
	return text.Line(message)
}
