package redact_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"testing"

	"belay/internal/redact"
)

type ownWord string

type nested struct {
	Text     string
	Word     ownWord
	List     []string
	Pair     [2]string
	Raw      json.RawMessage
	ByName   map[string]string
	Next     *nested
	Stringer fmt.Stringer
	private  string
}

func (n *nested) String() string { return n.Text }

func nestedWith(s string) nested {
	return nested{
		Text: "in /home/ann/a: " + s, Word: "hunter2hunter2", List: []string{"plain", s}, Pair: [2]string{s, "plain"},
		Raw: json.RawMessage(`{"n":1.0,"said":"` + s + `"}`), ByName: map[string]string{s: "key", "value": s},
		Next: &nested{List: []string{s}}, Stringer: &nested{Text: s}, private: "kept",
	}
}

func TestValueMasksAtEveryDepthAndLeavesTheOriginal(t *testing.T) {
	const secret = "hunter2hunter2"
	r := redact.New([]string{"DB_PASSWORD=" + secret}, "/home/ann").KeepingHome()
	original := nestedWith(secret)
	if got := redact.Value(r, original); !reflect.DeepEqual(got, nestedWith("[redacted]")) {
		t.Errorf("got %+v", got)
	}
	if !reflect.DeepEqual(original, nestedWith(secret)) {
		t.Errorf("the original became %+v", original)
	}
	if clean := new(nestedWith("harmless")); redact.Value(r, clean) != clean {
		t.Error("a value with nothing to mask was copied")
	}
}
