package mcp

import (
	"encoding/json"
	"strings"

	"belay/internal/forge"
)

// documents are what to plan from. One may be given alone, without a list.
type documents []string

func (d *documents) UnmarshalJSON(data []byte) error {
	var one string
	if json.Unmarshal(data, &one) != nil {
		if json.Unmarshal(data, (*[]string)(d)) != nil {
			return &json.UnmarshalTypeError{Field: "from"}
		}
	} else if one != "" {
		*d = documents{one}
	}
	return nil
}

// locate resolves files against the call's directory, and leaves issues and addresses as they are.
func (c call) locate(given documents) (names []string) {
	for _, name := range given {
		if !forge.IsIssue(name) && !strings.Contains(name, "://") {
			name = c.file(name)
		}
		names = append(names, name)
	}
	return names
}
