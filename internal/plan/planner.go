package plan

import (
	_ "embed"
	"encoding/json"

	"go.yaml.in/yaml/v3"
)

//go:embed planner.schema.json
var plannerSchema string

// PlannerSchema is the strict structured-output schema of the planner's answer.
func PlannerSchema() json.RawMessage { return json.RawMessage(plannerSchema) }

// ParseAnswer reads the planner's answer, but keeps the caller's goal. The error lists every mistake, for the planner to fix.
func ParseAnswer(goal string, data []byte) (Plan, error) {
	r := newReader("")
	root := r.document(data)
	if root == nil {
		return Plan{}, r.mistakes.err()
	}
	p := r.plan(root, func(s *Step) fields {
		known := r.stepFields(s)
		for _, key := range []string{"model", "effort", "prewalk"} {
			known[key] = func(name string, n *yaml.Node) {
				r.mistakes.add(n.Line, "step %d sets %s, but the user chooses models; leave it out", r.step+1, name)
			}
		}
		return known
	})
	p.Goal = goal
	if err := r.validate(root, &p); err != nil {
		return Plan{}, err
	}
	return p, nil
}
