package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
)

// value is a JSON value whose objects keep their order. A model writes
// properties in its schema's order, so order decides what it has reasoned
// about before it gives a verdict. Reading a nil value finds nothing.
type value struct {
	kind   string // object, array, string, number, boolean or null
	text   string // of a string, number, boolean or null
	keys   []string
	fields map[string]*value
	items  []*value
}

func object() *value               { return &value{kind: "object", fields: map[string]*value{}} }
func array(items ...*value) *value { return &value{kind: "array", items: items} }
func str(s string) *value          { return &value{kind: "string", text: s} }
func null() *value                 { return &value{kind: "null", text: "null"} }
func boolean(b bool) *value        { return &value{kind: "boolean", text: fmt.Sprint(b)} }

func (v *value) is(kind string) bool { return v != nil && v.kind == kind }

func (v *value) get(key string) *value {
	if v == nil {
		return nil
	}
	return v.fields[key]
}

func (v *value) set(key string, to *value) *value {
	if v.fields[key] == nil {
		v.keys = append(v.keys, key)
	}
	v.fields[key] = to
	return v
}

func (v *value) names() []string {
	if v == nil {
		return nil
	}
	return v.keys
}

func (v *value) list() []*value {
	if v == nil {
		return nil
	}
	return v.items
}

// strings reads a string, or an array of them.
func (v *value) strings() []string {
	if v.is("string") {
		return []string{v.text}
	}
	var out []string
	for _, item := range v.list() {
		out = append(out, item.text)
	}
	return out
}

// parse reads exactly one JSON value. It refuses a repeated key, which would
// let one answer say two things.
func parse(data []byte) (*value, error) {
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	v, err := read(dec, 0)
	if errors.Is(err, io.EOF) {
		return nil, errors.New("it ends too early")
	} else if err != nil {
		return nil, err
	}
	if _, err := dec.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("more text follows the value")
	}
	return v, nil
}

func read(dec *json.Decoder, depth int) (*value, error) {
	if depth > maxDepth {
		return nil, fmt.Errorf("it is nested more than %d deep", maxDepth)
	}
	token, err := dec.Token()
	if err != nil {
		return nil, err
	}
	switch t := token.(type) {
	case string:
		return str(t), nil
	case json.Number:
		return &value{kind: "number", text: string(t)}, nil
	case bool:
		return boolean(t), nil
	case nil:
		return null(), nil
	}
	v := array()
	if token == json.Delim('{') {
		v = object()
	}
	for dec.More() {
		item, err := read(dec, depth+1)
		if err != nil {
			return nil, err
		}
		if v.is("array") {
			v.items = append(v.items, item)
			continue
		}
		if v.get(item.text) != nil {
			return nil, fmt.Errorf("the key %.40q is repeated", item.text)
		}
		member, err := read(dec, depth+1)
		if err != nil {
			return nil, err
		}
		v.set(item.text, member)
	}
	_, err = dec.Token()
	return v, err
}

func (v *value) json() json.RawMessage { return slices.Clip(v.appendTo(nil)) }

func (v *value) appendTo(out []byte) []byte {
	switch v.kind {
	case "string":
		quoted, _ := json.Marshal(v.text) // a string always encodes
		return append(out, quoted...)
	case "array":
		out = append(out, '[')
		for _, item := range v.items {
			out = append(item.appendTo(out), ',')
		}
		return append(bytes.TrimSuffix(out, []byte(",")), ']')
	case "object":
		out = append(out, '{')
		for _, key := range v.keys {
			out = append(str(key).appendTo(out), ':')
			out = append(v.fields[key].appendTo(out), ',')
		}
		return append(bytes.TrimSuffix(out, []byte(",")), '}')
	}
	return append(out, v.text...)
}
