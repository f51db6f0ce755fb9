package e2e

import (
	"encoding/json"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"sync"
)

func matchJSON(ts *script, neg bool, args []string) {
	path, pattern := args[0], args[1]
	if pattern == "absent" && !neg {
		requireAbsent(ts, path)
		return
	}
	if got := lookUp(ts, path); regexp.MustCompile("^(?s:"+pattern+")$").MatchString(got) == neg {
		ts.Fatalf("%s is %s", path, got)
	}
}

func keep(ts *script, _ bool, args []string) {
	if len(args) == 1 {
		ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
	} else {
		ts.Setenv(args[0], lookUp(ts, args[1]))
	}
}

// lookUp gives a string as it is, and any other value as JSON.
func lookUp(ts *script, path string) string {
	value := descend(ts, strings.Split(path, "."))
	var s string
	if value[0] == '"' && json.Unmarshal(value, &s) == nil {
		return s
	}
	// Decoding and encoding again sorts an object's keys.
	var decoded any
	ts.Check(json.Unmarshal(value, &decoded))
	sorted, err := json.Marshal(decoded)
	ts.Check(err)
	return string(sorted)
}

// descend follows a path from the last JSON value in stdout, and fails if it leads nowhere.
func descend(ts *script, path []string) (value json.RawMessage) {
	for decoder := json.NewDecoder(strings.NewReader(ts.ReadFile("stdout"))); decoder.More(); {
		ts.Check(decoder.Decode(&value))
	}
	if value == nil {
		ts.Fatalf("stdout has no JSON")
	}
	for i, part := range path {
		if value = child(ts, value, part); value == nil {
			ts.Fatalf("there is no %s", strings.Join(path[:i+1], "."))
		}
	}
	return value
}

// child gives an object's member, or an array's element or length. It is nil if there is none.
func child(ts *script, parent json.RawMessage, name string) json.RawMessage {
	switch parent[0] {
	case '{':
		var members map[string]json.RawMessage
		ts.Check(json.Unmarshal(parent, &members))
		return members[name]
	case '[':
		var elements []json.RawMessage
		ts.Check(json.Unmarshal(parent, &elements))
		if name == "#" {
			length, err := json.Marshal(len(elements))
			ts.Check(err)
			return length
		}
		if i := number(ts, name); i < len(elements) {
			return elements[i]
		}
	}
	return nil
}

// requireAbsent insists on a name that belay can leave out, because a mistyped one is always absent.
func requireAbsent(ts *script, path string) {
	parts := strings.Split(path, ".")
	parent, name := descend(ts, parts[:len(parts)-1]), parts[len(parts)-1]
	if value := child(ts, parent, name); value != nil {
		ts.Fatalf("%s is %s", path, value)
	}
	optional, err := optionalMembers()
	ts.Check(err)
	if parent[0] != '{' || !optional[name] {
		ts.Fatalf("there is no optional member %s", path)
	}
}

// optionalMembers finds the JSON names that belay's source marks omitempty or omitzero.
var optionalMembers = sync.OnceValues(func() (map[string]bool, error) {
	names, source, tag := map[string]bool{}, os.DirFS("../internal"), regexp.MustCompile(`json:"(\w+),omit`)
	return names, fs.WalkDir(source, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") {
			return err
		}
		code, err := fs.ReadFile(source, path)
		for _, match := range tag.FindAllSubmatch(code, -1) {
			names[string(match[1])] = true
		}
		return err
	})
})
