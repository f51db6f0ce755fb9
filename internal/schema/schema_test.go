package schema

import (
	"strings"
	"testing"
)

const note = `{"type":"object","required":["z"],"properties":{"z":{"type":"string","minLength":2},"a":{"type":"integer"},"n":{"type":["string","null"]}}}`

func mustCompile(t *testing.T, raw string) *Schema {
	t.Helper()
	s, err := Compile([]byte(raw))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestStrict(t *testing.T) {
	for raw, want := range map[string]string{
		note: `{"type":"object","properties":{"z":{"type":"string","description":"(minLength: 2)"},` +
			`"a":{"anyOf":[{"type":"integer"},{"type":"null"}]},"n":{"type":["string","null"]}},"required":["z","a","n"],"additionalProperties":false}`,
		`{"items":{"$ref":"#/definitions/x"},"definitions":{"x":{"const":1}}}`: `{"type":"object","properties":{"value":{"type":"array","items":{"$ref":"#/$defs/d1"}}},` +
			`"required":["value"],"additionalProperties":false,"$defs":{"d1":{"type":"number","enum":[1]}}}`,
	} {
		if got := string(mustCompile(t, raw).Strict()); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
	if first, second := mustCompile(t, note), mustCompile(t, note); first != second {
		t.Error("the same schema was compiled twice")
	}
}

func TestAccept(t *testing.T) {
	for _, c := range [][3]string{
		{note, ` {"z":"ok","a":null,"n":null}` + "\n", `{"z":"ok","n":null}`},
		{`{"type":"array","items":{"type":"number"}}`, `{"value":[1,2.50]}`, `[1,2.50]`},
		{`{"type":"object","additionalProperties":{"type":"integer"}}`, `{"value":"{\"k\":1}"}`, `{"k":1}`},
		{`{"properties":{"next":{"$ref":"#"}}}`, `{"next":{"next":null}}`, `{"next":{}}`},
		{`{"allOf":[{"properties":{"a":{"type":"string"}}},{"properties":{"b":{"type":"string"}}}]}`, `{"a":null,"b":"x"}`, `{"b":"x"}`},
		{`{"oneOf":[{"properties":{"k":{"const":"a"},"v":{"type":"null"}}},{"properties":{"k":{"const":"b"},"v":{"type":"string"}}}]}`,
			`{"value":{"k":"b","v":null}}`, `{"k":"b"}`},
	} {
		if got, err := mustCompile(t, c[0]).Accept(c[1]); err != nil || string(got) != c[2] {
			t.Errorf("%s: got %s, %v; want %s", c[1], got, err, c[2])
		}
	}
}

func TestRefusedAnswers(t *testing.T) {
	for answer, want := range map[string]string{
		``:                          "ends too early",
		"```json\n{}\n```":          "one JSON value",
		`{"z":"ok"} {"z":"no"}`:     "more text follows",
		`{"z":"ok","z":"no"}`:       "repeated",
		`{"z":"x"}`:                 "/z: minLength",
		`{"z":null}`:                `want "string"`,
		`{}`:                        "missing",
		strings.Repeat("[", 10_000): "nested",
		`{"z":"ok","a":"` + strings.Repeat("x", 9000) + `"}`: `want "integer"`,
	} {
		_, err := mustCompile(t, note).Accept(answer)
		if err == nil || !strings.Contains(err.Error(), want) || len(err.Error()) > 400 {
			t.Errorf("%.40s: got %v, want a short error with %q", answer, err, want)
		}
	}
}

func TestRefusedSchemas(t *testing.T) {
	for raw, want := range map[string]string{
		`[]`:                            "must be an object",
		`{"type":"strng"}`:              "not a JSON Schema type",
		`{"properties":{"a":"string"}}`: "where a schema",
		`{"$ref":"other.json"}`:         "must point inside",
		`{"anyOf":[{"$ref":"#"}]}`:      "back to itself",
		strings.Repeat(" ", maxBytes+1): "larger than",
	} {
		if _, err := Compile([]byte(raw)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %q", raw, err, want)
		}
	}
}
