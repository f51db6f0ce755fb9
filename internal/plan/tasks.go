package plan

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// taskRun is one invocation of Task, in a Taskfile or in one that it includes.
type taskRun struct {
	finder    scriptFinder // in the directory where this file's tasks run
	file      string
	taskfile  taskfile
	variables map[string]string
	root      *taskRun
}

// followTask follows the tasks that a task command runs.
func (f scriptFinder) followTask(program string, args []string) {
	if program != "task" && program != "go-task" {
		return
	}
	args, passed, _ := cutTokens(args, "--")
	var named string
	var tasks []string
	given := map[string]string{"CLI_ARGS": shellText(strings.Join(passed, " ")), "TASK_EXE": "task"}
	for i := 0; i < len(args); i++ {
		option, value, joined := strings.Cut(args[i], "=")
		if !joined && i+1 < len(args) && slices.Contains([]string{"-d", "--dir", "-t", "--taskfile", "-o", "--output", "-C", "--concurrency"}, option) {
			i++
			value = args[i]
		}
		switch {
		case option == "-d" || option == "--dir":
			f.dir = f.resolve(value)
		case option == "-t" || option == "--taskfile":
			named = value
		case strings.HasPrefix(option, "-"):
		case joined:
			given[option] = shellText(value)
		default:
			tasks = append(tasks, option)
		}
	}
	file, ok := f.nearest(named, taskfileNames()...)
	if !ok {
		return
	}
	f.dir, f.script = path.Dir(file), ""
	run := f.loadTaskfile(file, given)
	run.root = &run
	maps.Copy(run.variables, given)
	if len(tasks) == 0 {
		tasks = []string{"default"}
	}
	for _, name := range tasks {
		run.task(name, run.variables)
	}
}

func (f scriptFinder) loadTaskfile(file string, variables map[string]string) taskRun {
	run := taskRun{finder: f, file: file}
	content, _ := f.readRecipes(file)
	_ = yaml.Unmarshal([]byte(content), &run.taskfile) // What does not parse runs nothing.
	run.variables = run.taskfile.Vars.over(variables)
	// An included file can set variables for every task, also an optional one that does not exist yet.
	for _, namespace := range slices.Sorted(maps.Keys(run.taskfile.Includes)) {
		if at := run.locate(run.taskfile.Includes[namespace], run.variables); path.Ext(at) == ".yml" || path.Ext(at) == ".yaml" {
			f.findings.files = append(f.findings.files, at)
		}
	}
	return run
}

func (r taskRun) task(name string, variables map[string]string) {
	if rest, ok := strings.CutPrefix(name, ":"); ok {
		depth := r.finder.depth
		r, name = *r.root, rest
		r.finder.depth = depth
	}
	r.finder.depth++
	if r.finder.depth >= maxShellDepth || !r.finder.firstVisit(r.file, name+" "+digestOf(variables)) {
		return
	}
	for _, key := range slices.Sorted(maps.Keys(r.taskfile.Tasks)) {
		if definition := r.taskfile.Tasks[key]; key == name || slices.Contains(definition.Aliases, name) {
			r.commands(definition, definition.Vars.over(variables))
			return
		}
	}
	for _, key := range slices.Sorted(maps.Keys(r.taskfile.Tasks)) {
		if matches, _ := path.Match(key, name); matches { // A name can have wildcards, as in test:*.
			r.commands(r.taskfile.Tasks[key], r.taskfile.Tasks[key].Vars.over(variables))
		}
	}
	prefix, inner, _ := strings.Cut(name, ":")
	for _, namespace := range slices.Sorted(maps.Keys(r.taskfile.Includes)) {
		if include := r.taskfile.Includes[namespace]; include.Flatten {
			r.included(include, name, variables)
		} else if namespace == prefix || slices.Contains(include.Aliases, prefix) {
			r.included(include, cmp.Or(inner, "default"), variables)
		}
	}
}

// digestOf tells calls of one task with different variables apart.
func digestOf(variables map[string]string) string {
	sum := sha256.New()
	fmt.Fprint(sum, variables)
	return string(sum.Sum(nil))
}

// locate gives the file or directory that an include names.
func (r taskRun) locate(include taskInclude, variables map[string]string) string {
	return path.Join(path.Dir(r.file), expandTask(include.Taskfile, variables))
}

func (r taskRun) included(include taskInclude, name string, variables map[string]string) {
	f, at := r.finder, r.locate(include, variables)
	if include.Dir != "" {
		f.dir = path.Join(path.Dir(r.file), expandTask(include.Dir, variables))
	}
	for _, within := range append([]string{""}, taskfileNames()...) {
		if _, ok := readFile(f.findings.base, path.Join(at, within)); ok {
			inner := f.loadTaskfile(path.Join(at, within), include.Vars.over(variables))
			inner.root = r.root
			inner.task(name, inner.variables)
			return
		}
	}
}

func (r taskRun) commands(d taskDefinition, variables map[string]string) {
	for _, dependency := range d.Deps { // A dependency that is a word alone names a task.
		r.task(expandTask(cmp.Or(dependency.Task, dependency.Cmd), variables), dependency.Vars.over(variables))
	}
	f := r.finder
	if d.Dir != "" {
		f.dir = f.resolve(strings.ReplaceAll(expandTask(d.Dir, variables), unknownText, dynamic))
	}
	for _, c := range slices.Concat(d.Preconditions, d.Status, d.Cmds, []taskCommand{d.Cmd}) {
		if c.Task != "" {
			r.task(expandTask(c.Task, variables), c.Vars.over(variables))
		} else {
			f.recipeLine(expandTask(c.Cmd, variables))
		}
	}
}
