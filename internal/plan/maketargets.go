package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// makeRun is one invocation of make.
type makeRun struct {
	finder    scriptFinder
	makefile  *makefile
	key       string            // identifies the file and the overrides
	overrides map[string]string // the variables on the command line
}

// followMake follows the recipes that a make command runs.
func (f scriptFinder) followMake(program string, args []string) {
	if program != "make" && program != "gmake" {
		return
	}
	names := []string{"GNUmakefile", "makefile", "Makefile"}
	var targets, assignments []string
	overrides := map[string]string{"MAKE": "make"}
	for i := 0; i < len(args); i++ {
		option, value, joined := strings.Cut(args[i], "=")
		if len(option) > 2 && (strings.HasPrefix(option, "-C") || strings.HasPrefix(option, "-f")) {
			option, value = option[:2], option[2:]
		} else if !joined && i+1 < len(args) && slices.Contains([]string{"-C", "--directory", "-f", "--file", "-I"}, option) {
			i++
			value = args[i]
		}
		switch {
		case option == "-C" || option == "--directory":
			f.dir = f.resolve(value)
		case option == "-f" || option == "--file":
			names = []string{value}
		case strings.HasPrefix(option, "-"), strings.Trim(option, "0123456789"+dynamic) == "": // The number is for -j.
		case joined:
			overrides[option], assignments = shellText(value), append(assignments, args[i])
		default:
			targets = append(targets, option)
		}
	}
	i := slices.IndexFunc(names, func(name string) bool { _, _, ok := f.locate(name); return ok })
	if i < 0 {
		return
	}
	key := f.dir + " " + names[i]
	if f.findings.makefiles[key] == nil {
		f.findings.makefiles[key] = f.loadMakefile(names[i])
	}
	f.script = ""
	run := makeRun{finder: f, makefile: f.findings.makefiles[key], key: key + " " + strings.Join(assignments, " "), overrides: overrides}
	if len(targets) == 0 {
		targets = []string{cmp.Or(run.makefile.variables[".DEFAULT_GOAL"], run.makefile.first)}
	}
	for _, target := range targets {
		run.target(target, true)
	}
}

func (f scriptFinder) loadMakefile(name string) *makefile {
	m := &makefile{variables: map[string]string{}, rules: map[string][]*makeRule{}}
	loaded := map[string]bool{}
	var load func(name string)
	load = func(name string) {
		// One that does not exist counts too, since -include would read it once a worker had made it.
		if file, content, _ := f.locate(strings.ReplaceAll(name, unknownText, dynamic)); file != "" && !loaded[file] {
			loaded[file] = true
			f.findings.files = append(f.findings.files, file)
			m.parse(content, load)
		}
	}
	load(name)
	return m
}

// target follows a target's rules. Pattern rules are not chained, since they could then go on without end.
func (r makeRun) target(name string, usePatterns bool) {
	if !r.finder.firstVisit(r.key, name) {
		return
	}
	r.rules(name, name, "")
	for _, pattern := range r.makefile.patterns {
		prefix, suffix, _ := strings.Cut(pattern, "%")
		rest, starts := strings.CutPrefix(name, prefix)
		if stem, ends := strings.CutSuffix(rest, suffix); usePatterns && starts && ends && stem != "" {
			r.rules(pattern, name, stem)
		}
	}
}

func (r makeRun) rules(key, target, stem string) {
	for _, rule := range r.makefile.rules[key] {
		automatic := maps.Clone(r.overrides)
		automatic["@"], automatic["*"] = target, stem
		for _, prerequisite := range rule.prerequisites {
			prerequisite = strings.Replace(prerequisite, "%", stem, 1)
			automatic["<"] = cmp.Or(automatic["<"], prerequisite)
			r.target(prerequisite, stem == "")
		}
		automatic["^"] = strings.ReplaceAll(strings.Join(rule.prerequisites, " "), "%", stem)
		for _, line := range rule.recipe {
			r.finder.recipeLine(strings.TrimLeft(r.makefile.expand(line, automatic), "\t @-+"))
		}
	}
}
