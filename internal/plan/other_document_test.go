package plan

import (
	"fmt"
	"strings"
	"testing"
)

func TestOtherDocumentsPointToFrom(t *testing.T) {
	for name, content := range map[string]string{
		"plan.md":  "# Plan\n\n## Step 1: the model\n\nAdd it: now: please\n",
		"TODO":     "# Tasks\n\n- [ ] one\n- [ ] two\n",
		"prd.json": `{"project": "p", "userStories": [{"id": "US-1"}]}`,
	} {
		if _, err := Parse(name, []byte(content)); !strings.Contains(fmt.Sprint(err), "belay run --from "+name) {
			t.Errorf("%s: %v", name, err)
		}
	}
	if _, err := Parse("plan.md", []byte("goal: g\nsteps: [{id: a, goal: g, scope: a, checks: ['true']}]")); err != nil {
		t.Error(err)
	}
}
