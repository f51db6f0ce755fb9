package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

const (
	rulesKey = "review.rules"
	alsoKey  = "review.also"

	maxExtraReviewers = 4
	maxRuleText       = 4000
)

// Review is what the team asks of every review.
type Review struct {
	Rules []ReviewRule `toml:"rules" json:"rules,omitempty"`
	Also  []Reviewer   `toml:"also" json:"also,omitempty"`
}

// ReviewRule is a rule for changes to some paths. With no paths it is for every change.
type ReviewRule struct {
	Paths []string `toml:"paths" json:"paths,omitempty"`
	Text  string   `toml:"text" json:"text"`
}

// Reviewer is a further reviewer. An empty part means the first reviewer's.
type Reviewer struct {
	Backend string `toml:"backend" json:"backend,omitempty"` // only the user's own files may set it
	Model   string `toml:"model" json:"model,omitempty"`
	Effort  string `toml:"effort" json:"effort,omitempty"`
}

// tableList is a setting that is a list of tables. Each travels as the text of an inline table.
type tableList interface {
	// add validates a table and appends it, unless the list has it.
	add(table string, fromRepo bool) error
	tables() []string
}

func isTableList(name string) bool { return name == rulesKey || name == alsoKey }

type ruleList []ReviewRule

func (l *ruleList) add(table string, _ bool) error {
	fields, err := decodeTable(table, "paths", "text")
	if err != nil {
		return err
	}
	var rule ReviewRule
	if rule.Text, err = fields.one("text"); err != nil {
		return err
	}
	if rule.Text == "" || len(rule.Text) > maxRuleText {
		return fmt.Errorf("a rule needs a text, of up to %d bytes", maxRuleText)
	}
	for _, raw := range fields["paths"] {
		path, err := repoPath(strings.TrimSpace(raw))
		if err != nil {
			return fmt.Errorf("%q %w", raw, err)
		}
		rule.Paths = append(rule.Paths, path)
	}
	if !slices.ContainsFunc(*l, func(r ReviewRule) bool { return r.Text == rule.Text && slices.Equal(r.Paths, rule.Paths) }) {
		*l = append(*l, rule)
	}
	return nil
}

func (l *ruleList) tables() []string {
	var tables []string
	for _, rule := range *l {
		tables = append(tables, inlineTable([]string{"paths = " + tomlList(rule.Paths), "text = " + tomlString(rule.Text)}))
	}
	return tables
}

type reviewerList []Reviewer

func (l *reviewerList) add(table string, fromRepo bool) error {
	fields, err := decodeTable(table, "backend", "model", "effort")
	if err != nil {
		return err
	}
	backend, backendErr := fields.one("backend")
	model, modelErr := fields.one("model")
	effort, effortErr := fields.one("effort")
	if err := errors.Join(backendErr, modelErr, effortErr); err != nil {
		return err
	}
	r := Reviewer{Model: model, Effort: strings.ToLower(effort)}
	if backend != "" {
		if fromRepo {
			return errors.New("a repository cannot choose a reviewer's backend, which is for each user to decide; name only a model here")
		}
		if r.Backend, err = oneOf("auto", "app-server", "exec", "acp")(backend); err != nil {
			return fmt.Errorf("the backend %q %w", backend, err)
		}
	}
	switch {
	case r == Reviewer{}:
		return errors.New("a reviewer needs a model, an effort or a backend")
	case slices.Contains(*l, r):
		return nil
	case len(*l) == maxExtraReviewers:
		return fmt.Errorf("there can be at most %d further reviewers", maxExtraReviewers)
	}
	*l = append(*l, r)
	return nil
}

func (l *reviewerList) tables() []string {
	var tables []string
	for _, r := range *l {
		var pairs []string
		for _, field := range [][2]string{{"backend", r.Backend}, {"model", r.Model}, {"effort", r.Effort}} {
			if field[1] != "" {
				pairs = append(pairs, field[0]+" = "+tomlString(field[1]))
			}
		}
		tables = append(tables, inlineTable(pairs))
	}
	return tables
}

func inlineTable(pairs []string) string { return "{ " + strings.Join(pairs, ", ") + " }" }

// tableFields are a table's values by key. A plain string is a list of one.
type tableFields map[string][]string

// decodeTable reads an inline table of text, which may have only the given keys.
func decodeTable(table string, names ...string) (tableFields, error) {
	source := []byte("t = " + table)
	wanted := fmt.Errorf("each item is a table with the keys %s", strings.Join(names, ", "))
	if !strings.HasPrefix(table, "{") || toml.Unmarshal(source, &struct{}{}) != nil {
		return nil, wanted
	}
	d, err := parse("", source)
	if err != nil || len(d.statements) != 1 {
		return nil, wanted
	}
	fields := tableFields{}
	for _, e := range d.statements[0].entries {
		name := strings.TrimPrefix(e.name, "t.")
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("unknown key %q; %w", name, wanted)
		}
		if !strings.ContainsAny(e.literal[:1], `"'[`) {
			return nil, fmt.Errorf("%s takes text in quotes", name)
		}
		fields[name] = e.values
	}
	return fields, nil
}

func (f tableFields) one(name string) (string, error) {
	if len(f[name]) > 1 {
		return "", fmt.Errorf("%s takes one value, not %d", name, len(f[name]))
	}
	return strings.TrimSpace(strings.Join(f[name], "")), nil
}
