package mcp

import (
	"slices"
	"strings"
	"testing"
)

func TestOnlyFilesAreResolved(t *testing.T) {
	const issue = "https://forge.example/o/r/issues/4"
	for given, want := range map[string][]string{
		`"a.md"`:                                 {"/repo/a.md"},
		`""`:                                     nil,
		`["docs","/b.md","#42","` + issue + `"]`: {"/repo/docs", "/b.md", "#42", issue},
	} {
		in, err := parse[planArgs]([]byte(`{"from":`+given+`}`), schemaOf[planArgs]())
		if got := (call{dir: "/repo"}).locate(in.From); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, %v", given, got, err)
		}
	}
	_, err := parse[planArgs]([]byte(`{"from":[1]}`), schemaOf[planArgs]())
	if err == nil || !strings.Contains(err.Error(), `"from" must be a list of strings`) {
		t.Errorf("got %v", err)
	}
}
