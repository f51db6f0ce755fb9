package plan

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"belay/internal/problem"
	"belay/internal/text"
)

// Loaded is a plan file, read.
type Loaded struct {
	Plan    Plan
	Notices []string // what another tool's file asks for that belay does otherwise
	Limits  Limits
}

// Limits is the budget that another tool's file sets. A zero field is not set.
type Limits struct {
	Repairs       *int
	Ops, Parallel int
	Time          time.Duration
	Profile       string
}

// Load reads a plan file: belay's YAML or JSON, CW's phases.yaml or CEWP's workflow JSON.
func Load(path string) (Loaded, error) {
	data, err := readStart(path)
	if err != nil {
		if e, ok := errors.AsType[*fs.PathError](err); ok {
			err = e.Err
		}
		return Loaded{}, problem.New(problem.Usage, "cannot read the plan %s: %w", text.Line(path), err)
	}
	return Parse(path, data)
}

// readStart reads just enough of a file to know whether it is too large.
func readStart(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, MaxBytes+1))
}

// Parse is Load for a file's contents. Its errors start with name and a line.
func Parse(name string, data []byte) (Loaded, error) {
	r := newReader(name)
	root := r.document(data)
	var loaded Loaded
	switch kind := otherDocument(name, data, root); {
	case kind != "":
		return loaded, problem.New(problem.Usage, "%s is %s, and not a plan file; --from has the planner make a plan from it", text.Line(name), kind).
			Then("belay run" + text.Flag("--from", name))
	case root == nil:
		return loaded, r.mistakes.err()
	case has(root, "phases") && !has(root, "steps"):
		loaded = r.cw(root)
	case has(root, "schemaVersion") && !has(root, "steps"):
		loaded = r.cewp(root)
	default:
		loaded.Plan = r.plan(root, r.stepFields)
	}
	if err := r.validate(root, &loaded.Plan); err != nil {
		return Loaded{}, err
	}
	loaded.Notices = r.allNotices()
	return loaded, nil
}

// otherDocument says what a file is if it describes work in prose or as user stories, and is otherwise "".
// root is nil if the file is neither YAML nor JSON.
func otherDocument(name string, data []byte, root *yaml.Node) string {
	hasAny := func(keys ...string) bool {
		return root != nil && slices.ContainsFunc(keys, func(key string) bool { return has(root, key) })
	}
	isMarkdown := slices.Contains([]string{".md", ".markdown", ".mdx"}, strings.ToLower(filepath.Ext(name)))
	switch {
	case hasAny("steps", "phases", "schemaVersion"), bytes.HasPrefix(bytes.TrimSpace(data), []byte("```")):
		return ""
	case isMarkdown, !hasAny("goal") && (bytes.Contains(data, []byte("\n- [ ] ")) || bytes.Contains(data, []byte("\n- [x] "))):
		return "a Markdown document"
	case hasAny("userStories", "user_stories", "stories"), !hasAny("goal") && hasAny("tasks", "features", "requirements"),
		root != nil && strings.EqualFold(filepath.Base(name), "prd.json"):
		return "a list of requirements"
	}
	return ""
}

func has(n *yaml.Node, key string) bool {
	for i := 0; n.Kind == yaml.MappingNode && i < len(n.Content); i += 2 {
		if n.Content[i].Value == key {
			return true
		}
	}
	return false
}

// validate checks what was read, and returns every mistake in one error.
func (r *reader) validate(root *yaml.Node, p *Plan) error {
	if root.Kind == yaml.MappingNode {
		r.mark("", noIndex, root)
		v := validator{mistakes: r.mistakes}
		v.plan(p)
	}
	return r.mistakes.err()
}

// plan reads belay's own format.
func (r *reader) plan(root *yaml.Node, stepFields func(*Step) fields) Plan {
	var p Plan
	r.object("", root, fields{
		"$schema": r.ignoreQuietly,
		"goal":    r.text("goal", &p.Goal),
		"checks":  r.checks(&p.Checks, "run", "timeout"),
		"done":    r.texts("done", &p.Done),
		"steps": r.steps(&p, func(_ string, n *yaml.Node) Step {
			var s Step
			r.object("", n, stepFields(&s))
			return s
		}),
	})
	return p
}

func (r *reader) stepFields(s *Step) fields {
	return fields{
		"id":           r.text("id", &s.ID),
		"goal":         r.text("goal", &s.Goal),
		"scope":        r.texts("scope", &s.Scope),
		"forbid":       r.texts("forbid", &s.Forbid),
		"checks":       r.checks(&s.Checks, "run", "timeout"),
		"done":         r.texts("done", &s.Done),
		"needs":        r.texts("needs", &s.Needs),
		"tests":        r.text("tests", (*string)(&s.Tests)),
		"prove":        r.boolean(&s.Prove),
		"network":      r.boolean(&s.Network),
		"human":        r.boolean(&s.Human),
		"integrations": r.texts("integrations", &s.Integrations),
		"model":        r.text("model", &s.Model),
		"effort":       r.text("effort", &s.Effort),
		"prewalk":      r.boolean(&s.Prewalk),
	}
}

// YAML writes the plan as a file from which Parse gives it back.
func (p Plan) YAML() []byte {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(p), encoder.Close()); err != nil {
		panic(err) // a plan holds only text, numbers and lists
	}
	return slices.Clip(out.Bytes())
}

// MarshalYAML writes a check with no timeout or report as its command alone.
func (c Check) MarshalYAML() (any, error) {
	type plain Check
	if c.Timeout == 0 && c.Report == "" {
		return c.Run, nil
	}
	return plain(c), nil
}
