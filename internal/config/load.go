package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"belay/internal/problem"
)

// Value is a setting in force.
type Value struct {
	Key    string `json:"key"`
	Value  string `json:"value"`  // in TOML, except that text has no quotes; "" if it is not set
	Source string `json:"source"` // "default", a file or a variable; several for layers that add up
}

// layers are settings as they build up, with where each came from.
type layers struct {
	Settings
	sources map[string]string
}

// Load merges the defaults, the user's file, the repository's, the user's file
// for that repository, and the environment.
func Load(repo Repo) (Settings, error) {
	l, err := load(repo)
	if err != nil {
		return Settings{}, err
	}
	return l.Settings, nil
}

// List gives every setting in force, and its source.
func List(repo Repo) ([]Value, error) {
	l, err := load(repo)
	if err != nil {
		return nil, err
	}
	var values []Value
	for _, k := range l.keys() {
		values = append(values, Value{k.name, k.shown(), cmp.Or(l.sources[k.name], "default")})
	}
	return values, nil
}

// Get is List for one setting.
func Get(repo Repo, name string) (Value, error) {
	l, err := load(repo)
	if err != nil {
		return Value{}, err
	}
	k, err := l.key(fullName(name))
	if err != nil {
		return Value{}, problem.New(problem.Usage, "%w", err)
	}
	return Value{k.name, k.shown(), cmp.Or(l.sources[k.name], "default")}, nil
}

// FileThatSets gives the last settings file that has a key, or else the user's.
// It also works where Load would refuse the key, so that the key can be removed.
func FileThatSets(repo Repo, name string) (string, error) {
	files, err := repo.Files()
	if err != nil {
		return "", err
	}
	for _, file := range slices.Backward(files) {
		d, err := open(file)
		if err != nil {
			return "", err
		}
		for _, s := range d.statements {
			if slices.ContainsFunc(s.entries, func(e entry) bool { return e.name == fullName(name) }) {
				return file, nil
			}
		}
	}
	return files[0], nil
}

func load(repo Repo) (*layers, error) {
	files, err := repo.Files()
	if err != nil {
		return nil, err
	}
	l := &layers{Settings: defaults(), sources: map[string]string{}}
	for _, file := range files {
		if err := l.file(file); err != nil {
			return nil, err
		}
	}
	return l, l.environment()
}

func (l *layers) file(file string) error {
	d, err := open(file)
	if err != nil {
		return err
	}
	return l.document(d)
}

func (l *layers) document(d *document) error {
	file := d.file
	for _, s := range d.statements {
		for _, e := range s.entries {
			k, err := l.assign(file, e.name, e.values)
			if err != nil {
				return d.fault(e.offset, err)
			}
			switch earlier := l.sources[k.name]; {
			case strings.HasSuffix(earlier, file): // A list of tables can have a statement for each.
			case k.adds && earlier != "":
				l.sources[k.name] = earlier + ", " + file
			default:
				l.sources[k.name] = file
			}
		}
	}
	return nil
}

// assign sets a key, if the file may.
func (s *Settings) assign(file, name string, values []string) (key, error) {
	k, err := s.key(name)
	if err != nil {
		return k, err
	}
	if k.userOnly && isRepoFile(file) {
		user, _ := UserFile() // only to name it
		return k, fmt.Errorf("a repository cannot set %s, which is for each user to decide; it belongs in %s, or for this repository alone: belay config set --local %[1]s",
			name, cmp.Or(user, "the user's config.toml"))
	}
	k.fromRepo = isRepoFile(file)
	if k.repoOnly && !k.fromRepo {
		return k, fmt.Errorf("%s is a team's rule, and counts only in a committed belay.toml; for one command, use --%[1]s", name)
	}
	return k, k.set(values)
}

func (l *layers) environment() error {
	for _, k := range l.keys() {
		for _, name := range k.env {
			value := strings.TrimSpace(os.Getenv(name))
			if value == "" {
				continue
			}
			if (k.text == &l.Codex && filepath.Base(value) != value || k.text == &l.SigningKey) && value[0] != '~' {
				if full, err := filepath.Abs(value); err == nil { // a variable, unlike a file, is given in a directory
					value = full
				}
			}
			if err := k.set([]string{value}); err != nil {
				return problem.New(problem.Usage, "%s sets %w", name, err).Then("unset " + name)
			}
			l.sources[k.name] = name
		}
	}
	return nil
}

func (k key) shown() string {
	switch {
	case k.text != nil:
		return cmp.Or(*k.text, k.empty)
	case k.ports != nil:
		return tomlPorts(*k.ports)
	case k.flag != nil:
		return strconv.FormatBool(*k.flag)
	case k.count != nil:
		return strconv.Itoa(*k.count)
	case k.duration != nil && *k.duration == 0, k.tables != nil && k.tables.tables() == nil:
		return ""
	case k.duration != nil:
		return k.duration.String()
	case k.tables != nil:
		return "[" + strings.Join(k.tables.tables(), ", ") + "]"
	case *k.list == nil:
		return ""
	}
	return tomlList(*k.list)
}
