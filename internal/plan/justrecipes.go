package plan

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
)

// justRun is one invocation of just, in a justfile or in one of its modules.
type justRun struct {
	finder   scriptFinder // in the directory where just was started
	file     string
	justfile *justfile
}

// followJust follows the recipes that a just command runs.
func (f scriptFinder) followJust(program string, args []string) {
	if program != "just" {
		return
	}
	var named, dir string
	overrides := map[string]string{}
	for ; len(args) > 0 && (strings.HasPrefix(args[0], "-") || strings.Contains(args[0], "=")); args = args[1:] {
		option, value, joined := strings.Cut(args[0], "=")
		if !joined && len(args) > 1 && slices.Contains([]string{"-f", "--justfile", "-d", "--working-directory", "--set", "--color", "--shell", "-E", "--dotenv-path"}, option) {
			args = args[1:]
			value = args[0]
		}
		switch {
		case option == "-f" || option == "--justfile":
			named = value
		case option == "-d" || option == "--working-directory":
			dir = f.resolve(value)
		case option == "--set" && len(args) > 1:
			args = args[1:]
			overrides[value] = shellText(args[0])
		case !strings.HasPrefix(option, "-"):
			overrides[option] = shellText(value)
		}
	}
	search := f
	if len(args) > 0 && strings.Contains(args[0], "/") { // `just dir/recipe`
		within, name := path.Split(args[0])
		search.dir, args = f.resolve(within), append(strings.Fields(name), args[1:]...)
	}
	file, ok := search.nearest(named, "justfile", "Justfile", ".justfile", "JUSTFILE")
	if !ok {
		return
	}
	f.script = ""
	run := f.loadJustfile(file)
	run.justfile.dir = cmp.Or(dir, run.justfile.dir)
	maps.Copy(run.justfile.variables, overrides)
	for args = run.recipe(args); len(args) > 0; {
		args = run.recipe(args)
	}
}

func (f scriptFinder) loadJustfile(file string) justRun {
	j := &justfile{dir: path.Dir(file), variables: map[string]string{}, recipes: map[string]*justRecipe{}, aliases: map[string]string{}, modules: map[string][]string{}}
	loaded := map[string]bool{}
	var load func(file string)
	load = func(file string) {
		if content, ok := f.readRecipes(file); ok && !loaded[file] {
			loaded[file] = true
			j.parse(content, func(name string) { load(path.Join(path.Dir(file), name)) })
		}
	}
	load(file)
	return justRun{finder: f, file: file, justfile: j}
}

// recipe follows the recipe that words start with, or the default one. It gives the words that are not its arguments.
func (r justRun) recipe(words []string) (rest []string) {
	if len(words) == 0 {
		words = []string{r.justfile.first}
	}
	name, args := cmp.Or(r.justfile.aliases[words[0]], words[0]), words[1:]
	if module, inner, _ := strings.Cut(name, "::"); r.justfile.modules[module] != nil {
		return r.module(module, append(strings.Fields(inner), args...))
	}
	recipe := r.justfile.recipes[name]
	if recipe == nil {
		return nil
	}
	variables, rest := maps.Clone(r.justfile.variables), args
	for _, p := range recipe.parameters {
		taken := min(1, len(rest))
		if p.variadic {
			taken = len(rest)
		}
		variables[p.name], rest = cmp.Or(shellText(strings.Join(rest[:taken], " ")), p.fallback), rest[taken:]
	}
	r.finder.depth++
	if r.finder.depth >= maxShellDepth || !r.finder.firstVisit(r.file, name+" "+strings.Join(args, " ")) {
		return rest
	}
	for _, dependency := range recipe.dependencies {
		call := slices.Clone(dependency)
		for i := 1; i < len(call); i++ {
			call[i] = justValue(call[i], variables)
		}
		r.recipe(call)
	}
	r.body(recipe, variables)
	return rest
}

func (r justRun) module(name string, words []string) (rest []string) {
	r.finder.depth++
	if r.finder.depth >= maxShellDepth {
		return nil
	}
	for _, file := range r.justfile.modules[name] {
		file = path.Join(path.Dir(r.file), file)
		if _, ok := readFile(r.finder.findings.base, file); ok {
			return r.finder.loadJustfile(file).recipe(words)
		}
	}
	return nil
}

// body follows each line in a shell of its own, or all of them as one script.
func (r justRun) body(recipe *justRecipe, variables map[string]string) {
	f, lines := r.finder, recipe.body
	if !recipe.stays {
		f.dir = path.Join(r.justfile.dir, recipe.dir)
	}
	if shebang := len(lines) > 0 && strings.HasPrefix(lines[0], "#!"); shebang && !isShellScript("", lines[0]) {
		return
	} else if shebang || recipe.script {
		lines = []string{strings.Join(lines, "\n")}
	}
	for _, line := range lines {
		f.recipeLine(interpolate(strings.TrimLeft(line, "@-"), func(expression string) string {
			return justExpression(justToken().FindAllString(expression, -1), variables)
		}))
	}
}
