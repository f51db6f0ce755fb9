package plan

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"belay/internal/suggest"
)

// reader takes typed values from a document, and remembers their lines.
type reader struct {
	mistakes *mistakes
	step     int      // the step being read, or noIndex
	imported bool     // another tool's format, which may have keys that belay does not know
	ignored  []string // such keys
	notices  []string
}

func newReader(file string) *reader {
	return &reader{mistakes: &mistakes{file: file, lines: map[location]int{}}, step: noIndex}
}

// field reads the value of one key. The methods that make fields take the key
// under which a mistake will look its line up, and where to store the value.
type field func(name string, value *yaml.Node)

type fields map[string]field

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Tag == "!!null" }

// object hands each key's value to its field. within names the object, as "budget." does.
func (r *reader) object(within string, n *yaml.Node, known fields) {
	if n.Kind != yaml.MappingNode {
		r.mistakes.add(n.Line, "expected keys and values here, from: %s", strings.Join(slices.Sorted(maps.Keys(known)), ", "))
		return
	}
	for _, pair := range r.pairs(n) {
		key, value := pair[0], pair[1]
		read, ok := known[key.Value]
		switch {
		case !ok:
			r.unknownKey(within, key, known)
		case !isNull(value):
			read(within+key.Value, value)
		}
	}
}

// pairs lists an object's keys and values, with those that YAML's << merges in.
func (r *reader) pairs(n *yaml.Node) [][2]*yaml.Node {
	var own, merged [][2]*yaml.Node
	seen := map[string]bool{}
	for pair := range slices.Chunk(n.Content, 2) {
		key, value := pair[0], pair[1]
		switch {
		case key.Tag == "!!merge":
			for _, source := range items(value) {
				if source.Kind != yaml.MappingNode {
					r.mistakes.add(key.Line, "<< takes an alias of keys and values")
					continue
				}
				merged = append(merged, r.pairs(source)...)
			}
		case seen[key.Value]:
			r.mistakes.add(key.Line, "the key %s is given twice", quote(key.Value))
		default:
			seen[key.Value], own = true, append(own, [2]*yaml.Node{key, value})
		}
	}
	for _, pair := range merged {
		if !seen[pair[0].Value] {
			seen[pair[0].Value], own = true, append(own, pair)
		}
	}
	return own
}

// unknownKey refuses a key. In another tool's format it does so only for a
// near miss, which may be a misspelled restriction.
func (r *reader) unknownKey(within string, key *yaml.Node, known fields) {
	if r.mistakes.full() {
		return
	}
	names := slices.Sorted(maps.Keys(known))
	if r.imported && suggest.Closest(key.Value, names) == "" {
		r.ignore(within+key.Value, nil)
		return
	}
	r.mistakes.add(key.Line, "unknown key %s%s", quote(key.Value), suggest.Hint(key.Value, names))
}

// ignore is the field for a key that has no counterpart in belay.
func (r *reader) ignore(name string, _ *yaml.Node) { r.ignored = append(r.ignored, name) }

// nested is the field for an object.
func (r *reader) nested(known fields) field {
	return func(name string, n *yaml.Node) { r.object(name+".", n, known) }
}

// items gives a list's items. Any other value is a list of one.
func items(n *yaml.Node) []*yaml.Node {
	if n.Kind == yaml.SequenceNode {
		return slices.DeleteFunc(slices.Clone(n.Content), isNull)
	}
	return []*yaml.Node{n}
}

// mark remembers where a value of the current step was written.
func (r *reader) mark(key string, item int, n *yaml.Node) {
	r.mistakes.lines[location{r.step, key, item}] = n.Line
}

func (r *reader) scalar(name string, n *yaml.Node) string {
	if n.Kind != yaml.ScalarNode {
		r.mistakes.add(n.Line, `%s takes text here; put it in quotes if it holds ": " or starts with a bracket`, name)
		return "?"
	}
	return n.Value
}

// text is the field for a string that becomes the plan's key.
func (r *reader) text(key string, into *string) field {
	return func(name string, n *yaml.Node) {
		r.mark(key, noIndex, n)
		*into = r.scalar(name, n)
	}
}

// texts is the field for strings that are added to the plan's key.
func (r *reader) texts(key string, into *[]string) field {
	return func(name string, n *yaml.Node) {
		r.mark(key, noIndex, n)
		for _, item := range items(n) {
			r.mark(key, len(*into), item)
			*into = append(*into, r.scalar(name, item))
		}
	}
}

// choice is the field for one of a few words.
func (r *reader) choice(into *string, choices ...string) field {
	return func(name string, n *yaml.Node) {
		if *into = strings.ToLower(strings.TrimSpace(r.scalar(name, n))); !slices.Contains(choices, *into) {
			r.mistakes.add(n.Line, "%s cannot be %s%s", name, quote(n.Value), suggest.Hint(*into, choices))
		}
	}
}

func (r *reader) boolean(into *bool) field {
	return func(name string, n *yaml.Node) {
		r.mark(name, noIndex, n)
		switch strings.ToLower(strings.TrimSpace(n.Value)) {
		case "true", "yes", "on":
			*into = true
		case "false", "no", "off":
			*into = false
		default:
			r.mistakes.add(n.Line, "%s takes true or false", name)
		}
	}
}

func (r *reader) number(into *int, least int) field {
	return func(name string, n *yaml.Node) {
		value, err := strconv.ParseFloat(strings.TrimSpace(n.Value), 64)
		if err != nil || value != math.Trunc(value) || value < float64(least) || value > 1e6 {
			r.mistakes.add(n.Line, "%s takes a whole number from %d to 1000000", name, least)
			return
		}
		*into = int(value)
	}
}

// seconds is the field for a number of seconds, or a duration such as 5m.
func (r *reader) seconds(into *int) field {
	return func(name string, n *yaml.Node) {
		value := strings.ToLower(strings.TrimSpace(n.Value))
		if strings.Trim(value, "0123456789.") == "" {
			value += "s"
		}
		d, err := time.ParseDuration(value)
		if err != nil || d <= 0 || d > maxTimeout*time.Second {
			r.mistakes.add(n.Line, `%s takes seconds or a duration such as "5m", above zero and up to 7 days`, name)
			return
		}
		*into = int(math.Ceil(d.Seconds()))
	}
}

// checks is the field for commands, each a string or an object with the two keys given.
// In belay's own format the object may also name a report.
func (r *reader) checks(into *[]Check, run, timeout string) field {
	return func(name string, n *yaml.Node) {
		r.mark("checks", noIndex, n)
		for _, item := range items(n) {
			r.mark("checks", len(*into), item)
			var c Check
			if item.Kind == yaml.MappingNode && (len(item.Content) == 0 || !strings.Contains(item.Content[0].Value, " ")) {
				known := fields{run: r.text("run", &c.Run), timeout: r.seconds(&c.Timeout)}
				if !r.imported {
					known["report"] = r.text("report", &c.Report)
				}
				r.object(name+".", item, known)
			} else {
				c.Run = r.scalar(name, item)
			}
			*into = append(*into, c)
		}
	}
}

// steps is the field for a list of steps, each of which read understands.
func (r *reader) steps(p *Plan, read func(within string, n *yaml.Node) Step) field {
	return func(name string, n *yaml.Node) {
		r.mark("steps", noIndex, n)
		for i, item := range items(n) {
			r.step = i
			var s Step
			if i < MaxSteps { // the rest only count towards the refusal
				r.mark("", noIndex, item)
				s = read(name+".", item)
			}
			p.Steps = append(p.Steps, s)
		}
		r.step = noIndex
	}
}
