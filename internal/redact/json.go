package redact

import (
	"encoding/json"
	"regexp"
	"sync"
)

var jsonString = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(?:[^"\\]|\\.)*"`) })

// JSON redacts each string of a valid document, and leaves the rest as it is.
func (r *Redactor) JSON(document json.RawMessage) json.RawMessage {
	return jsonString().ReplaceAllFunc(document, func(literal []byte) []byte {
		var s string
		if json.Unmarshal(literal, &s) != nil {
			return literal
		}
		clean := r.String(s)
		if clean == s {
			return literal
		}
		literal, _ = json.Marshal(clean) // a string always encodes
		return literal
	})
}
