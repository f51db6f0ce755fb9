package plan

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"
)

const editorSchema = "../../schemas/plan.schema.json"

func TestEditorSchemaAgreesWithTheParser(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile(editorSchema)
	if err != nil {
		t.Fatal(err)
	}
	valid := map[string]bool{
		small: true,
		small + "    needs: []\n    tests: ask\n    model: m\n":    true,
		small + "    colour: red\n":                                false,
		small + "    tests: some\n":                                false,
		small + "checks: [{run: a, timeout: 0}]\n":                 false,
		strings.Replace(small, "[api]", "[]", 1):                   false,
		strings.Replace(small, "[make test]", "[]", 1):             false,
		strings.Replace(small, "id: api", "id: final", 1):          false,
		strings.Replace(small, "id: api", "id: a..b", 1):           false,
		strings.Replace(small, "    goal: Build the API\n", "", 1): false,
	}
	examples, _ := filepath.Glob("../../examples/*.yaml")
	if len(examples) < 3 {
		t.Fatalf("examples are missing: %q", examples)
	}
	for _, path := range examples {
		valid[contents(t, path)] = true
	}
	for source, want := range valid {
		var value any
		equal(t, yaml.Unmarshal([]byte(source), &value), nil)
		_, parseErr := Parse("plan", []byte(source))
		if schemaErr := schema.Validate(value); (schemaErr == nil) != want || (parseErr == nil) != want {
			t.Errorf("%s\nwant valid: %v\nschema: %v\nparser: %v", source, want, schemaErr, parseErr)
		}
	}
}

type schemaNode struct {
	Properties map[string]schemaNode
	Defs       map[string]schemaNode `json:"$defs"`
	Items      *schemaNode
	Required   []string
}

func TestSchemasHaveTheParsersKeys(t *testing.T) {
	var editor, planner schemaNode
	equal(t, json.Unmarshal([]byte(contents(t, editorSchema)), &editor), nil)
	equal(t, json.Unmarshal(PlannerSchema(), &planner), nil)
	keys := slices.Sorted(maps.Keys(newReader("").stepFields(&Step{})))
	equal(t, slices.Sorted(maps.Keys(editor.Defs["step"].Properties)), keys)

	keys = slices.DeleteFunc(keys, func(k string) bool { return k == "model" || k == "effort" || k == "prewalk" })
	step := planner.Properties["steps"].Items
	equal(t, slices.Sorted(maps.Keys(step.Properties)), keys)
	equal(t, slices.Sorted(slices.Values(step.Required)), keys) // strict output needs every key
}
