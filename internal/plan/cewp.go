package plan

import (
	"time"

	"go.yaml.in/yaml/v3"
)

// cewp reads CEWP's workflow definition.
func (r *reader) cewp(root *yaml.Node) Loaded {
	r.imported = true
	var (
		p                                  Plan
		limits                             Limits
		version, profile, authoring, owner string
		minutes                            int
	)
	alwaysReviewed := func(string, *yaml.Node) {
		r.notice("checkpointPolicy and reviewerPolicy are not applied: belay checks and reviews every step")
	}
	r.object("", root, fields{
		"schemaVersion": r.choice(&version, "workflow-definition/v1"),
		"workflowId":    r.ignore,
		"revision":      r.ignore,
		"goal":          r.text("goal", &p.Goal),
		"tasks":         r.steps(&p, r.task),
		"assurance": r.nested(fields{
			"profile":       r.choice(&profile, "prototype", "standard", "critical"),
			"testAuthoring": r.choice(&authoring, "auto", "ask", "never"),
		}),
		"checkpointPolicy": alwaysReviewed,
		"reviewerPolicy":   alwaysReviewed,
		"execution":        r.nested(fields{"owner": r.choice(&owner, "managed", "native", "audit-only")}),
		"budget": r.nested(fields{
			"schemaVersion":        r.ignoreQuietly,
			"modelOperations":      r.number(&limits.Ops, 1),
			"maxElapsedMinutes":    r.number(&minutes, 1),
			"maxConcurrentWorkers": r.number(&limits.Parallel, 1),
			"maxRepairsPerCheckpoint": func(name string, n *yaml.Node) {
				limits.Repairs = new(int)
				r.number(limits.Repairs, 0)(name, n)
			},
		}),
	})
	limits.Time = time.Duration(minutes) * time.Minute
	limits.Profile = map[string]string{"prototype": "economy", "standard": "balanced", "critical": "maximum"}[profile]
	switch owner {
	case "audit-only":
		r.notice("execution.owner is audit-only, but belay's steps change files, so each waits for a person before it lands; " +
			"for an audit that changes nothing, see: belay workflow list")
	case "native":
		r.ignore("execution.owner", nil)
	}
	for i := range p.Steps {
		p.Steps[i].Tests = map[string]TestPolicy{"ask": TestsAsk, "never": TestsNever}[authoring]
		p.Steps[i].Human = owner == "audit-only"
	}
	r.rename(&p)
	return Loaded{Plan: p, Limits: limits}
}

func (r *reader) task(within string, n *yaml.Node) Step {
	var s Step
	commands := r.checks(&s.Checks, "command", "timeout")
	r.object(within, n, fields{
		"id":                 r.text("id", &s.ID),
		"title":              r.text("goal", &s.Goal),
		"dependsOn":          r.texts("needs", &s.Needs),
		"allowedFiles":       r.texts("scope", &s.Scope),
		"forbiddenFiles":     r.texts("forbid", &s.Forbid),
		"stoppingConditions": r.texts("done", &s.Done),
		"verification":       r.nested(fields{"targeted": commands, "full": commands}),
		"risk":               r.ignore,
	})
	return s
}
