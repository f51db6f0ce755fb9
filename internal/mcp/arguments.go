package mcp

import (
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"belay/internal/problem"
	"belay/internal/suggest"
)

func schemaOf[In any]() *jsonschema.Schema {
	schema, err := jsonschema.For[In](&jsonschema.ForOptions{
		TypeSchemas: map[reflect.Type]*jsonschema.Schema{reflect.TypeFor[json.RawMessage](): {Type: "object"}},
	})
	if err != nil {
		panic(err) // In is one of this package's types
	}
	return schema
}

// parse reads a call's arguments. Unlike the SDK's reader, it says how to correct
// a mistake, and keeps the numbers and order of a script's arguments exact.
// A null is an argument left out.
func parse[In any](data json.RawMessage, schema *jsonschema.Schema) (in In, err error) {
	var given map[string]json.RawMessage
	if len(data) > 0 && json.Unmarshal(data, &given) != nil {
		return in, problem.New(problem.Usage, "the arguments must be a JSON object")
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if schema.Properties[name] == nil {
			return in, problem.New(problem.Usage, "this tool has no argument %.40q%s", name, suggest.Hint(name, schema.PropertyOrder))
		}
	}
	maps.DeleteFunc(given, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
	for _, name := range schema.Required {
		if value := given[name]; value == nil || string(value) == `""` {
			return in, problem.New(problem.Usage, "this tool needs the argument %q", name)
		}
	}
	err = json.Unmarshal([]byte(encode(given)), &in)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		name := wrong.Field[strings.LastIndexByte(wrong.Field, '.')+1:]
		return in, problem.New(problem.Usage, "the argument %q must be %s", name, expected(schema.Properties[name]))
	}
	return in, err
}

// expected describes the values that an argument's schema accepts.
func expected(s *jsonschema.Schema) string {
	// The schema of a pointer has its type in Types, beside null.
	is := func(name string) bool { return s.Type == name || slices.Contains(s.Types, name) }
	switch {
	case s == nil || is("object"):
		return "an object of strings"
	case s.Items != nil && s.Items.Type == "integer":
		return "a list of whole numbers"
	case s.Items != nil:
		return "a list of strings"
	case is("string"):
		return "a string"
	case is("boolean"):
		return "true or false"
	case s.Minimum != nil:
		return "a whole number, not negative"
	}
	return "a whole number"
}
