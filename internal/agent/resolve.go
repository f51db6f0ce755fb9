package agent

import (
	"cmp"
	"slices"
	"strings"

	"belay/internal/config"
	"belay/internal/problem"
	"belay/internal/suggest"
)

// Resolve fills in the backend's defaults, and refuses a name or an effort that
// the catalog rules out. Codex itself would send either on as it is.
func (i Info) Resolve(m config.Model) (config.Model, error) {
	m.Name = cmp.Or(m.Name, i.Default.Name)
	listed, known := i.find(m.Name)
	if !known && len(i.Catalog) > 0 {
		if err := i.checkUnlisted(m.Name); err != nil {
			return m, err
		}
		listed.Efforts = i.allEfforts()
	}
	allows := func(effort string) bool { return len(listed.Efforts) == 0 || slices.Contains(listed.Efforts, effort) }
	switch {
	case m.Effort == "" && i.Default.Effort != "" && (m.Name == i.Default.Name || allows(i.Default.Effort)):
		m.Effort = i.Default.Effort
	case m.Effort == "":
		m.Effort = listed.DefaultEffort
	case m == i.Default: // the user's own pair, so that resolving twice changes nothing
	case !allows(m.Effort):
		return m, problem.New(problem.Usage, "model %q has no effort %q%s", m.Name, m.Effort, suggest.Hint(m.Effort, listed.Efforts)).
			Then("belay models")
	}
	return m, nil
}

func (i Info) find(name string) (Listed, bool) {
	for _, listed := range i.Catalog {
		if listed.Name == name {
			return listed, true
		}
	}
	return Listed{}, false
}

func (i Info) checkUnlisted(name string) error {
	var names []string
	for _, listed := range i.Catalog {
		if listed.Hidden {
			continue
		}
		if strings.HasSuffix(strings.ToLower(listed.Name), "-"+strings.ToLower(name)) {
			return problem.New(problem.Usage, "model %q is a shortened name; did you mean %q?", name, listed.Name).Then("belay models")
		}
		names = append(names, listed.Name)
	}
	if i.Custom || name == i.Default.Name {
		return nil
	}
	return problem.New(problem.Usage, "there is no model %q%s", name, suggest.Hint(name, names)).Then("belay models")
}

// allEfforts is what a model outside the catalog might take.
func (i Info) allEfforts() []string {
	efforts := []string{"none", "minimal"}
	for _, listed := range i.Catalog {
		for _, effort := range listed.Efforts {
			if !slices.Contains(efforts, effort) {
				efforts = append(efforts, effort)
			}
		}
	}
	return efforts
}
