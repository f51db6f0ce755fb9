package workflow

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"belay/internal/problem"
)

// ModelMap gives models to calls. A key is "phase:agent", an agent or a phase.
type ModelMap map[string]string

// ParseModelMap reads a JSON object, or pairs such as "find=a,verify:claim-01=b".
func ParseModelMap(s string) (ModelMap, error) {
	m := ModelMap{}
	valid := true
	if s = strings.TrimSpace(s); strings.HasPrefix(s, "{") {
		valid = json.Unmarshal([]byte(s), &m) == nil
	} else {
		for pair := range strings.FieldsFuncSeq(s, func(r rune) bool { return r == ',' }) {
			key, model, _ := strings.Cut(pair, "=")
			m[strings.TrimSpace(key)] = strings.TrimSpace(model)
		}
	}
	for key, model := range m {
		valid = valid && key != "" && model != ""
	}
	if !valid {
		return nil, problem.New(problem.Usage,
			`the model map %.80q must look like find=MODEL,verify:claim-01=MODEL or {"find": "MODEL"}`, s)
	}
	return m, nil
}

// Choose gives a call's model: the map's for its phase and agent, its agent or
// its phase; then the caller's; then the script's. "" means the default.
func (m ModelMap) Choose(call Call, caller, script string) string {
	for _, key := range call.mapKeys() {
		if model := m[key]; model != "" {
			return model
		}
	}
	return cmp.Or(caller, script)
}

// Unmatched lists the keys that name no phase or agent known before the run.
func (m ModelMap) Unmatched(meta Meta) []string {
	left := maps.Clone(m)
	for _, p := range meta.Phases {
		delete(left, p.ID)
		for _, a := range p.Agents {
			for _, key := range (Call{ID: a.ID, Label: a.Label, Phase: p.ID}).mapKeys() {
				delete(left, key)
			}
		}
	}
	return slices.Sorted(maps.Keys(left))
}

func (c Call) mapKeys() []string {
	label := cmp.Or(c.Label, c.ID)
	return []string{c.Phase + ":" + c.ID, c.Phase + ":" + label, c.ID, label, c.Phase}
}
