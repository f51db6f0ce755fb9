package config

import (
	"slices"

	"belay/internal/problem"
	"belay/internal/text"
)

// TeamRules are the parts of one belay.toml that a working copy or a change cannot loosen.
type TeamRules struct {
	Required             []string // the file's checks, if it does not say
	Protected, Sensitive []string
	Allow                []string
}

// ParseTeamRules reads the rules in the text of a belay.toml, which errors call name.
// It ignores every other key, so that a commit's file may be for another release of belay.
func ParseTeamRules(name string, data []byte) (TeamRules, error) {
	if len(data) > maxFile {
		return TeamRules{}, problem.New(problem.Usage, "%s is larger than 256 KiB", text.Line(name))
	}
	data, err := text.Decode(data)
	if err != nil {
		return TeamRules{}, problem.New(problem.Usage, "cannot read %s: %w", text.Line(name), err)
	}
	d, err := parse(name, data)
	if err != nil {
		return TeamRules{}, err
	}
	return d.teamRules()
}

// ReadTeamRules reads the rules in a checkout's belay.toml, if it has one.
func ReadTeamRules(root string) (TeamRules, error) {
	d, err := open(RepoFile(root))
	if err != nil {
		return TeamRules{}, err
	}
	return d.teamRules()
}

func (d *document) teamRules() (TeamRules, error) {
	var s Settings
	for _, statement := range d.statements {
		for _, e := range statement.entries {
			if !slices.Contains([]string{"checks", "required", "protected", "sensitive", "allow"}, e.name) {
				continue
			}
			if _, err := s.assign(RepoFileName, e.name, e.values); err != nil {
				return TeamRules{}, d.fault(e.offset, err)
			}
		}
	}
	if s.Required == nil {
		s.Required = s.Checks
	}
	return TeamRules{Required: s.Required, Protected: s.Protected, Sensitive: s.Sensitive, Allow: s.Allow}, nil
}
