package config

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"belay/internal/pattern"
	"belay/internal/suggest"
)

const maxNudges = 100

func defaults() Settings {
	return Settings{
		Profile: "balanced",
		Backend: "auto",
		Codex:   "codex",
		Prewalk: Prewalk{Planner: Model{"gpt-5.6-sol", "high"}, Executor: Model{"gpt-5.6-luna", "medium"}, Nudges: 3},
	}
}

// key is one setting, bound to its field by exactly one of the fields from text to tables.
type key struct {
	name     string
	text     *string
	list     *[]string
	ports    *[]int
	flag     *bool
	count    *int
	duration *time.Duration
	tables   tableList
	clean    func(string) (string, error) // of the text, or of each item
	env      []string                     // the last that is set wins
	empty    string                       // the value that is stored as ""
	adds     bool                         // layers add up
	userOnly bool
	repoOnly bool
	fromRepo bool // the values being set are a repository's
}

func (s *Settings) keys() []key {
	backend := oneOf("auto", "app-server", "exec", "acp", "manual")
	keys := []key{
		{name: "checks", list: &s.Checks},
		{name: "required", list: &s.Required, adds: true},
		{name: "allow", list: &s.Allow, clean: oneOf(Allowable()...), repoOnly: true},
		{name: "format", list: &s.Format},
		{name: "setup", list: &s.Setup},
		{name: "copy", list: &s.Copy, clean: repoPath},
		{name: "protected", list: &s.Protected, clean: repoPath, adds: true},
		{name: "sensitive", list: &s.Sensitive, clean: repoPath, adds: true},
		{name: "commit.signoff", flag: &s.Commit.Signoff},
		{name: rulesKey, tables: (*ruleList)(&s.Review.Rules), adds: true},
		{name: alsoKey, tables: (*reviewerList)(&s.Review.Also), adds: true},
	}
	model := func(name string, m *Model, modelEnv, effortEnv []string) {
		keys = append(keys,
			key{name: name + ".model", text: &m.Name, env: modelEnv},
			key{name: name + ".effort", text: &m.Effort, env: effortEnv, clean: lower})
	}
	role := func(name string, m *Model) {
		own := "BELAY_" + strings.ToUpper(name)
		model("models."+name, m, []string{"BELAY_MODEL", own + "_MODEL"}, []string{"BELAY_EFFORT", own + "_EFFORT"})
	}
	role("planner", &s.Models.Planner)
	role("worker", &s.Models.Worker)
	role("reviewer", &s.Models.Reviewer)
	role("agent", &s.Models.Agent)
	model("prewalk.planner", &s.Prewalk.Planner, []string{"CODEX_PREWALK_PLANNER"}, []string{"CODEX_PREWALK_PLANNER_EFFORT"})
	model("prewalk.executor", &s.Prewalk.Executor, []string{"CODEX_PREWALK_EXECUTOR"}, []string{"CODEX_PREWALK_EXECUTOR_EFFORT"})
	return slices.Concat(keys, []key{
		{name: "prewalk.nudges", count: &s.Prewalk.Nudges, env: []string{"CODEX_PREWALK_PLANNER_CONTINUATIONS"}},
		{name: "prewalk.escalate", flag: &s.Prewalk.Escalate},

		{userOnly: true, name: "profile", text: &s.Profile, clean: oneOf(ProfileNames()...), env: []string{"BELAY_PROFILE"}},
		{userOnly: true, name: "backend", text: &s.Backend, clean: backend, env: []string{"BELAY_BACKEND"}},
		{userOnly: true, name: "review_backend", text: &s.ReviewBackend, clean: backend, env: []string{"BELAY_REVIEW_BACKEND"}},
		{userOnly: true, name: "codex", text: &s.Codex, clean: program, env: []string{"BELAY_CODEX"}},
		{userOnly: true, name: "acp", list: &s.ACP, clean: expandHome},
		{userOnly: true, name: "signing_key", text: &s.SigningKey, clean: fullPath, env: []string{"BELAY_SIGNING_KEY"}},
		{userOnly: true, name: "update_source", text: &s.UpdateSource, clean: address, env: []string{"BELAY_UPDATE_SOURCE"}},
		{userOnly: true, name: "notify", list: &s.Notify, clean: expandHome},
		{userOnly: true, name: "idle_timeout", duration: &s.IdleTimeout, env: []string{"BELAY_IDLE_TIMEOUT"}},
		{userOnly: true, name: "sandbox.off", flag: &s.Sandbox.Off},
		{userOnly: true, name: "sandbox.writable", list: &s.Sandbox.Writable, clean: fullPath, adds: true},
		{userOnly: true, name: "sandbox.readable", list: &s.Sandbox.Readable, clean: fullPath, adds: true},
		{userOnly: true, name: "sandbox.deny", list: &s.Sandbox.Deny, clean: fullPath, adds: true},
		{userOnly: true, name: "sandbox.pass_env", list: &s.Sandbox.PassEnv, clean: variable, adds: true},
		{userOnly: true, name: portsKey, ports: &s.Sandbox.Ports, adds: true},
		{userOnly: true, name: "sandbox.unix_sockets", flag: &s.Sandbox.UnixSockets},
		{userOnly: true, name: "sandbox.confiner", text: &s.Sandbox.Confiner, clean: oneOf("auto", "bubblewrap", "codex"), empty: "auto"},
	}, s.Runners.keys())
}

// Keys lists the name of every setting.
func Keys() []string {
	var names []string
	for _, k := range new(Settings).keys() {
		names = append(names, k.name)
	}
	return names
}

// fullName spells out the short form of a model: models.worker is models.worker.model.
func fullName(name string) string {
	if strings.Count(name, ".") == 1 && slices.Contains(Keys(), name+".model") {
		return name + ".model"
	}
	return name
}

func (s *Settings) key(name string) (key, error) {
	keys := s.keys()
	if i := slices.IndexFunc(keys, func(k key) bool { return k.name == name }); i >= 0 {
		return keys[i], nil
	}
	hint := "; belay config lists them all"
	last := name[strings.LastIndexByte(name, '.')+1:]
	if last == "policy" {
		hint = "; no file sets a policy, only the command belay policy set"
	} else if near := suggest.Closest(name, Keys()); near != "" {
		hint = suggest.Hint(name, Keys())
	} else if near = suggest.Closest(name+".model", Keys()); near != "" && strings.Count(name, ".") == 1 {
		hint = suggest.Hint(name+".model", Keys())
	} else if slices.Contains(Keys(), last) {
		hint = fmt.Sprintf("; %s goes above the first [section]", last)
	}
	return key{}, fmt.Errorf("unknown setting %q%s", name, hint)
}

// set validates values and stores them in the key's field.
func (k key) set(values []string) error {
	if k.list == nil && k.ports == nil && k.tables == nil && len(values) != 1 {
		return fmt.Errorf("%s takes one value, not %d", k.name, len(values))
	}
	cleaned := make([]string, len(values))
	for i, raw := range values {
		var err error
		if cleaned[i] = strings.TrimSpace(raw); cleaned[i] == "" && k.list != nil {
			return fmt.Errorf("%s has an empty item", k.name)
		}
		if k.clean != nil {
			if cleaned[i], err = k.clean(cleaned[i]); err != nil {
				return fmt.Errorf("%s: %q %w", k.name, raw, err)
			}
		}
	}
	return k.store(cleaned)
}

func (k key) store(values []string) error {
	switch {
	case k.ports != nil:
		ports, err := parsePorts(values)
		if err != nil {
			return fmt.Errorf("%s: %w", k.name, err)
		}
		*k.ports = MergePorts(*k.ports, ports)
	case k.tables != nil:
		for _, table := range values {
			if err := k.tables.add(table, k.fromRepo); err != nil {
				return fmt.Errorf("%s: %w", k.name, err)
			}
		}
	case k.duration != nil:
		d, err := time.ParseDuration(values[0])
		if err != nil || d < time.Second {
			return fmt.Errorf("%s takes a time of a second or more, such as \"20m\", not %q", k.name, values[0])
		}
		*k.duration = d
	case k.adds:
		inherited := append([]string{}, *k.list...) // An empty list is set, and so is not nil.
		*k.list = append(inherited, slices.DeleteFunc(values, func(v string) bool { return slices.Contains(inherited, v) })...)
	case k.list != nil:
		*k.list = values
	case k.text != nil && values[0] == k.empty:
		*k.text = ""
	case k.text != nil:
		*k.text = values[0]
	case k.flag != nil:
		on, err := strconv.ParseBool(values[0])
		if err != nil {
			return fmt.Errorf("%s takes true or false, not %q", k.name, values[0])
		}
		*k.flag = on
	default:
		n, err := strconv.Atoi(values[0])
		if err != nil || n < 0 || n > maxNudges {
			return fmt.Errorf("%s takes a whole number from 0 to %d, not %q", k.name, maxNudges, values[0])
		}
		*k.count = n
	}
	return nil
}

func lower(s string) (string, error) { return strings.ToLower(s), nil }

func oneOf(choices ...string) func(string) (string, error) {
	return func(s string) (string, error) {
		if s = strings.ToLower(s); !slices.Contains(choices, s) {
			return "", errors.New("is unknown" + suggest.Hint(s, choices))
		}
		return s, nil
	}
}

func repoPath(s string) (string, error) {
	p, err := pattern.Clean(s)
	if err == nil && pattern.InGit(p) {
		err = errors.New("is git's own, and no part of the work")
	}
	return p, err
}

func fullPath(s string) (string, error) {
	path, err := expandHome(s)
	if err == nil && !filepath.IsAbs(path) {
		err = errors.New("is not a full path; start it with / or ~/")
	}
	return filepath.Clean(path), err
}

// program refuses a relative path, which would name a different file in every repository.
func program(s string) (string, error) {
	if s != "" && filepath.Base(s) == s {
		return s, nil
	}
	return fullPath(s)
}

func address(s string) (string, error) {
	if u, err := url.Parse(s); s == "" || err == nil && u.Host != "" {
		return s, nil
	}
	return fullPath(s)
}

func variable(s string) (string, error) {
	if strings.ContainsAny(s, "=$ ") {
		return "", errors.New("is not a variable's name; give the name alone, as in NPM_TOKEN")
	}
	return s, nil
}
