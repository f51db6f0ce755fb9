package plan

import (
	"strings"
)

// maxExpansions bounds the references that are expanded for one line, since variables can refer to each other.
const maxExpansions = 1000

// makefile is as much of a Makefile as says what a target runs. Every branch of a conditional is read.
type makefile struct {
	variables map[string]string
	rules     map[string][]*makeRule
	patterns  []string // the targets that hold a %
	first     string   // the default target, unless .DEFAULT_GOAL names another
}

type makeRule struct {
	prerequisites []string
	recipe        []string
}

// parse adds a file's variables and rules. It calls include for each file that this one includes.
func (m *makefile) parse(content string, include func(name string)) {
	var rule *makeRule
	var defining string
	for line := range strings.SplitSeq(strings.ReplaceAll(content, "\\\n", " "), "\n") {
		keyword, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch {
		case defining != "" && keyword == "endef":
			defining = ""
		case defining != "":
			m.variables[defining] += strings.TrimLeft(line, "\t @-+") + "\n"
		case strings.HasPrefix(line, "\t") && rule != nil:
			rule.recipe = append(rule.recipe, line)
		case keyword == "define":
			defining = strings.Trim(rest, " :=")
		case keyword == "include" || keyword == "-include" || keyword == "sinclude":
			for name := range strings.FieldsSeq(m.expand(rest, nil)) {
				include(name)
			}
		case keyword == "ifeq" || keyword == "ifneq" || keyword == "else":
		default:
			line, _, _ = strings.Cut(line, "#")
			if next := m.statement(line); next != nil {
				rule = next
			}
		}
	}
}

// statement reads an assignment or the first line of a rule. It gives the rule, or nil.
func (m *makefile) statement(line string) *makeRule {
	head, recipe, _ := strings.Cut(line, ";")
	if name, _, ok := strings.Cut(head, "="); ok {
		m.assign(name, strings.TrimSpace(line[len(name)+1:]))
		return nil
	}
	targets, prerequisites, ok := strings.Cut(m.expand(head, nil), ":")
	if !ok {
		return nil
	}
	rule := &makeRule{prerequisites: strings.Fields(strings.TrimPrefix(prerequisites, ":")), recipe: []string{recipe}}
	for target := range strings.FieldsSeq(targets) {
		if strings.Contains(target, "%") {
			m.patterns = append(m.patterns, target)
		} else if m.first == "" && target[0] != '.' {
			m.first = target
		}
		m.rules[target] = append(m.rules[target], rule)
	}
	return rule
}

// assign takes all that stands before the equals sign, such as "export NAME :".
func (m *makefile) assign(left, value string) {
	names := strings.Fields(strings.TrimRight(left, ":?+!"))
	if len(names) == 0 {
		return
	}
	name := names[len(names)-1]
	old, set := m.variables[name]
	switch left[len(left)-1] {
	case '+':
		value = old + " " + value
	case '!':
		value = "$(shell " + value + ")"
	case '?':
		if set {
			return
		}
	case ':':
		if len(old) < maxCommand/max(1, len(value)) {
			value = strings.ReplaceAll(value, "$("+name+")", old)
		}
	}
	if len(value) <= maxCommand {
		m.variables[name] = value
	}
}

// expand turns make's references into shell text. What cannot be worked out becomes a shell variable.
func (m *makefile) expand(s string, automatic map[string]string) string {
	e := expansion{makefile: m, automatic: automatic}
	e.write(s)
	return e.out.String()
}

type expansion struct {
	makefile  *makefile
	automatic map[string]string // these come before the file's own variables
	out       strings.Builder
	count     int
}

func (e *expansion) write(s string) {
	for e.count < maxExpansions && e.out.Len() < maxCommand {
		before, after, found := strings.Cut(s, "$")
		e.out.WriteString(before)
		if !found || after == "" {
			return
		}
		var name string
		name, s = cutReference(after)
		e.count++
		e.reference(name)
	}
}

func (e *expansion) reference(name string) {
	function, argument, _ := strings.Cut(name, " ")
	if function == "call" {
		name, _, _ = strings.Cut(argument, ",")
	}
	if value, ok := e.automatic[name]; ok {
		e.out.WriteString(value)
	} else if value, ok := e.makefile.variables[name]; ok {
		e.write(value)
	} else if name == "$" {
		e.out.WriteString("$")
	} else if function == "shell" {
		e.out.WriteString("$( ")
		e.write(argument)
		e.out.WriteString(")")
	} else {
		e.out.WriteString(unknownText)
	}
}

// cutReference splits what follows a dollar sign into the name that it refers to and the rest.
func cutReference(s string) (name, rest string) {
	if s[0] != '(' && s[0] != '{' {
		return s[:1], s[1:]
	}
	depth := 0
	for i := range len(s) {
		switch s[i] {
		case '(', '{':
			depth++
		case ')', '}':
			depth--
			if depth == 0 {
				return s[1:i], s[i+1:]
			}
		}
	}
	return s[1:], ""
}
