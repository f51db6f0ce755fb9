package plan

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"belay/internal/text"
)

// cw reads CW's phases.yaml.
func (r *reader) cw(root *yaml.Node) Loaded {
	r.imported = true
	var (
		p                 Plan
		name, version     string
		attempts, timeout int
		requirements      []criterion
	)
	r.object("", root, fields{
		"schema_version": r.choice(&version, "1"),
		"workflow": r.nested(fields{
			"goal": r.text("goal", &p.Goal), "id": r.text("name", &name),
			"repository": r.ignore, "version": r.ignore, "status": r.ignore,
		}),
		"settings": r.nested(fields{
			"max_review_attempts":     r.number(&attempts, 1),
			"command_timeout_seconds": r.seconds(&timeout),
		}),
		"reviewer":          r.nested(fields{}),
		"completion_target": r.nested(fields{"requirements": r.criteria(&requirements)}),
		"phases":            r.steps(&p, r.phase),
	})
	p.Goal = cmp.Or(p.Goal, name)
	p.Done = r.blocking(requirements, &p.Goal)

	var unchecked []string
	r.rename(&p)
	for i := range p.Steps {
		s := &p.Steps[i]
		if i > 0 {
			s.Needs = append(s.Needs, p.Steps[i-1].ID) // phases run in order
		}
		if len(s.Checks) == 0 {
			s.Checks, unchecked = []Check{{Run: "git diff --check"}}, append(unchecked, s.ID)
		}
		for j, c := range s.Checks {
			s.Checks[j].Timeout = cmp.Or(c.Timeout, timeout)
		}
	}
	if len(unchecked) > 0 {
		r.notice("with no required_commands, git diff --check is the only check of: %s", text.List(unchecked, 12))
	}
	loaded := Loaded{Plan: p}
	if attempts > 0 {
		loaded.Limits.Repairs = new(attempts - 1)
	}
	return loaded
}

func (r *reader) phase(within string, n *yaml.Node) Step {
	var (
		s                   Step
		name                string
		artifacts, blockers []string
		accepted            []criterion
	)
	r.object(within, n, fields{
		"id":         r.text("id", &s.ID),
		"name":       r.text("name", &name),
		"objective":  r.text("goal", &s.Goal),
		"depends_on": r.texts("needs", &s.Needs),
		"artifacts": func(key string, n *yaml.Node) {
			before := len(s.Scope)
			r.texts("scope", &s.Scope)(key, n)
			artifacts = slices.Clone(s.Scope[before:])
		},
		"review_paths":            r.texts("scope", &s.Scope),
		"required_commands":       r.checks(&s.Checks, "command", "timeout_seconds"),
		"acceptance_criteria":     r.criteria(&accepted),
		"blocking_criteria":       r.texts("blockers", &blockers),
		"requires_human_approval": r.boolean(&s.Human),
		"required_integrations":   r.texts("integrations", &s.Integrations),
	})
	s.Goal = strings.Join(distinct([]string{name, s.Goal}), ": ")
	s.Done = r.blocking(accepted, &s.Goal)
	for _, rule := range blockers { // CW's users write these both as what must hold and as what must not
		s.Done = append(s.Done, "This blocking criterion gives no cause to stop: "+rule)
	}
	if len(artifacts) > 0 {
		s.Done = append(s.Done, "These files exist: "+strings.Join(artifacts, ", "))
	}
	return s
}

type criterion struct{ id, description, severity string }

func (r *reader) criteria(into *[]criterion) field {
	return func(name string, n *yaml.Node) {
		for _, item := range items(n) {
			var c criterion
			if item.Kind == yaml.ScalarNode {
				c.description = item.Value
			} else {
				r.object(name+".", item, fields{
					"id":          r.text("criterion", &c.id),
					"description": r.text("criterion", &c.description),
					"severity":    r.choice(&c.severity, "blocking", "advisory"),
				})
			}
			*into = append(*into, c)
		}
	}
}

// blocking gives the criteria that must be met, and adds the others to the goal as advice.
func (r *reader) blocking(criteria []criterion, goal *string) []string {
	var done []string
	lines := []string{*goal}
	for _, c := range criteria {
		sentence := strings.Join(distinct([]string{c.id, c.description}), ": ")
		if c.severity != "advisory" {
			done = append(done, sentence)
			continue
		}
		lines = append(lines, "Desirable, but not required: "+sentence)
		r.notice("criteria of severity advisory are added to the goal as advice, and cannot close a gate")
	}
	*goal = strings.Join(lines, "\n")
	return done
}
