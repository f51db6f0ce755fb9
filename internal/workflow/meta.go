package workflow

import (
	"encoding/json"
	"slices"

	"belay/internal/plan"
)

// Meta is what can be known of a script without asking a model.
type Meta struct {
	Name        string       `json:"name"`
	Description string       `json:"description"`
	Scope       []string     `json:"scope,omitempty"`
	Checks      []plan.Check `json:"checks,omitempty"`
	// Writes is whether the script may call step(). If not, a host must refuse every step.
	Writes      bool            `json:"writes"`
	Concurrency int             `json:"concurrency"`
	MaxAgents   int             `json:"max_agents"`
	Args        json.RawMessage `json:"args,omitempty"` // those declared, with their defaults
	// MissingArgs names the arguments whose absence stopped the script. It is
	// valid as far as it went, but Run would refuse it.
	MissingArgs []string `json:"missing_args,omitempty"`
	Phases      []Phase  `json:"phases"`
	Models      []string `json:"models,omitempty"` // named by the calls in Phases
	Notices     []string `json:"notices,omitempty"`
}

// Phase is a group of calls. Those made before any phase() have an empty ID.
type Phase struct {
	ID     string    `json:"id"`
	Title  string    `json:"title"`
	Agents []Planned `json:"agents,omitempty"`
	Steps  bool      `json:"steps,omitempty"` // it calls step()
	// Open is whether answers decide which further agents run, up to MaxAgents.
	Open bool `json:"open,omitempty"`
}

// Planned is an agent that is known before the run.
type Planned struct {
	ID     string `json:"id"`
	Label  string `json:"label,omitempty"`
	Model  string `json:"model,omitempty"`
	Effort string `json:"effort,omitempty"`
}

// MostAgents is the largest number of agents that a run could start.
func (m Meta) MostAgents() int {
	n := 0
	for _, p := range m.Phases {
		if p.Open {
			return m.MaxAgents
		}
		n += len(p.Agents)
	}
	return n
}

// phase finds a phase, or adds it.
func (m *Meta) phase(id string) *Phase {
	i := slices.IndexFunc(m.Phases, func(p Phase) bool { return p.ID == id })
	if i < 0 {
		i, m.Phases = len(m.Phases), append(m.Phases, Phase{ID: id, Title: id})
	}
	return &m.Phases[i]
}

func (m *Meta) addModel(name string) {
	if name != "" && !slices.Contains(m.Models, name) {
		m.Models = append(m.Models, name)
	}
}
