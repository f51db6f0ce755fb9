package config

import (
	"strings"
	"time"

	"belay/internal/problem"
	"belay/internal/suggest"
)

// Profile is a named budget.
type Profile struct {
	Name              string
	Repairs, Parallel int
	Time              time.Duration
}

func profiles() []Profile {
	return []Profile{
		{"economy", 1, 2, 45 * time.Minute},
		{"balanced", 3, 4, 2 * time.Hour},
		{"maximum", 5, 8, 8 * time.Hour},
	}
}

// ProfileNames lists the profiles, smallest first.
func ProfileNames() []string {
	var names []string
	for _, p := range profiles() {
		names = append(names, p.Name)
	}
	return names
}

// ProfileNamed finds a profile. The empty name is the default one.
func ProfileNamed(name string) (Profile, error) {
	if name == "" {
		name = defaults().Profile
	}
	for _, p := range profiles() {
		if strings.EqualFold(p.Name, name) {
			return p, nil
		}
	}
	return Profile{}, problem.New(problem.Usage, "there is no profile %q%s", name, suggest.Hint(name, ProfileNames()))
}
