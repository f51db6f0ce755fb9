package plan

import (
	"cmp"
	"maps"
	"strings"

	"go.yaml.in/yaml/v3"
)

// taskfile is as much of a Taskfile as says what a task runs.
type taskfile struct {
	Includes map[string]taskInclude
	Vars     taskVars
	Tasks    map[string]taskDefinition
}

type taskInclude struct {
	Taskfile, Dir string
	Flatten       bool
	Aliases       []string
	Vars          taskVars
}

type taskDefinition struct {
	Cmd        taskCommand
	Cmds, Deps []taskCommand
	// These commands decide whether the others run.
	Preconditions, Status []taskCommand

	Dir     string
	Aliases []string
	Vars    taskVars
}

// taskCommand is a shell command or a call of another task, deferred or not.
type taskCommand struct {
	Cmd, Task string
	Vars      taskVars
}

// taskVars keeps the order of a mapping, since a variable can use those before it.
type taskVars []struct{ name, template string }

// UnmarshalYAML also takes the name of a file alone.
func (i *taskInclude) UnmarshalYAML(n *yaml.Node) error {
	type plain taskInclude
	if n.Kind == yaml.ScalarNode {
		return n.Decode(&i.Taskfile)
	}
	return n.Decode((*plain)(i))
}

// UnmarshalYAML also takes a command alone, or a list of them.
func (d *taskDefinition) UnmarshalYAML(n *yaml.Node) error {
	type plain taskDefinition
	switch n.Kind {
	case yaml.ScalarNode:
		return n.Decode(&d.Cmd)
	case yaml.SequenceNode:
		return n.Decode(&d.Cmds)
	default:
		return n.Decode((*plain)(d))
	}
}

// UnmarshalYAML also takes a command alone.
func (c *taskCommand) UnmarshalYAML(n *yaml.Node) error {
	if n.Kind == yaml.ScalarNode {
		return n.Decode(&c.Cmd)
	}
	var fields struct {
		Cmd, Sh, Task string
		Vars          taskVars
		Defer         yaml.Node
	}
	err := n.Decode(&fields)
	c.Cmd, c.Task, c.Vars = cmp.Or(fields.Cmd, fields.Sh, fields.Defer.Value), fields.Task, fields.Vars
	if deferred := fields.Defer.Content; len(deferred) > 1 && deferred[0].Value == "task" {
		c.Task = deferred[1].Value
	}
	return err
}

// UnmarshalYAML takes text and {sh: command}. A variable of any other kind is unknown.
func (v *taskVars) UnmarshalYAML(n *yaml.Node) error {
	for i := 0; n.Kind == yaml.MappingNode && i+1 < len(n.Content); i += 2 {
		template := unknownText
		if value := n.Content[i+1]; value.Kind == yaml.ScalarNode {
			template = value.Value
		} else if len(value.Content) > 1 && value.Content[0].Value == "sh" {
			template = "$( " + value.Content[1].Value + ")"
		}
		*v = append(*v, struct{ name, template string }{n.Content[i].Value, template})
	}
	return nil
}

// over gives the variables that result from setting these on top of others.
func (v taskVars) over(others map[string]string) map[string]string {
	all := maps.Clone(others)
	for _, variable := range v {
		all[variable.name] = expandTask(variable.template, all)
	}
	return all
}

// expandTask works out {{.NAME}}, {{.NAME | default "text"}} and {{default "text" .NAME}}.
func expandTask(template string, variables map[string]string) string {
	return interpolate(template, func(expression string) string {
		expression = strings.Trim(expression, "- ")
		before, after, hasDefault := strings.Cut(expression, "default \"")
		fallback, after, _ := strings.Cut(after, `"`)
		value, known := variables[strings.Trim(before+after, ".| ")]
		switch {
		case hasDefault:
			return cmp.Or(value, fallback)
		case known:
			return value
		case expression == "exeExt":
			return ""
		}
		return unknownText
	})
}

func taskfileNames() (names []string) {
	for _, ending := range []string{".yml", ".yaml", ".dist.yml", ".dist.yaml"} {
		names = append(names, "Taskfile"+ending, "taskfile"+ending)
	}
	return names
}
