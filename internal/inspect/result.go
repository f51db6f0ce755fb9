package inspect

import (
	"encoding/json"

	"belay/internal/problem"
	"belay/internal/run"
)

// Export is what a run returned, redacted for showing and sharing. The journal has it exactly.
func (in *Inspector) Export(r *run.Run) (json.RawMessage, error) {
	if r.Returned == nil {
		return nil, problem.New(problem.Usage, "run %s has returned no result", r.ID).Then("belay status " + r.ID)
	}
	return in.Redactor(r).JSON(r.Returned.Result), nil
}
