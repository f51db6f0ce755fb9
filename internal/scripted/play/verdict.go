package play

import (
	"cmp"
	"encoding/json"
	"strings"
)

// verdict answers each criterion that the schema asks about.
func verdict(spec string, schema json.RawMessage) string {
	type criterion struct {
		Met      bool   `json:"met"`
		Evidence string `json:"evidence"`
	}
	type finding struct {
		Severity string `json:"severity"`
		Path     string `json:"path"`
		Line     int    `json:"line"`
		Message  string `json:"message"`
	}
	decision, rest, _ := strings.Cut(spec, " ")
	kind, message, _ := strings.Cut(rest, " ")
	findings := []finding{}
	switch kind {
	case "blocking", "advisory":
		found := finding{Severity: kind, Message: message}
		if path, words, ok := strings.Cut(message, ": "); ok && !strings.Contains(path, " ") {
			found.Path, found.Message = path, words
		}
		findings = append(findings, found)
	case "unmet":
	default:
		message = rest
	}
	var shape struct {
		Properties struct{ Criteria struct{ Required []string } }
	}
	_ = json.Unmarshal(schema, &shape) // with no schema, the verdict has no criteria and is refused
	criteria := map[string]criterion{}
	for _, id := range shape.Properties.Criteria.Required {
		criteria[id] = criterion{kind != "unmet", "See the diff."}
	}
	answer, _ := json.Marshal(struct { // these types always encode
		Decision string               `json:"decision"`
		Summary  string               `json:"summary"`
		Criteria map[string]criterion `json:"criteria"`
		Findings []finding            `json:"findings"`
	}{decision, cmp.Or(message, "The change does what was asked."), criteria, findings})
	return string(answer)
}
