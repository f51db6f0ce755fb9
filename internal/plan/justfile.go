package plan

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// justfile is as much of a justfile, with its imports, as says what a recipe runs.
type justfile struct {
	dir       string            // where its recipes run
	variables map[string]string // as shell text
	recipes   map[string]*justRecipe
	aliases   map[string]string
	modules   map[string][]string // the files that may hold each
	first     string              // the default recipe
}

type justRecipe struct {
	parameters   []justParameter
	dependencies [][]string // each is a name and its arguments
	body         []string
	dir          string // from [working-directory]
	stays        bool   // [no-cd]
	script       bool   // [script]
}

type justParameter struct {
	name, fallback string
	variadic       bool
}

var justToken = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("'[^']*'|\"(?:[^\"\\\\]|\\\\.)*\"|`[^`]*`|[\\w-]+(?:::[\\w-]+)*|:=|#.*|\\S")
})

// parse adds a file's variables and recipes. It calls include for each file that this one imports.
func (j *justfile) parse(content string, include func(name string)) {
	var recipe *justRecipe
	var attributes []string
	for line := range strings.SplitSeq(strings.ReplaceAll(content, "\\\n", " "), "\n") {
		if strings.HasPrefix(line, " ") || strings.HasPrefix(line, "\t") {
			if recipe != nil {
				recipe.body = append(recipe.body, strings.TrimSpace(line))
			}
			continue
		}
		tokens := justToken().FindAllString(line, -1)
		if last := len(tokens) - 1; last >= 0 && tokens[last][0] == '#' {
			tokens = tokens[:last]
		}
		switch {
		case len(tokens) == 0:
		case tokens[0] == "[":
			attributes = append(attributes, tokens...)
		case j.statement(tokens, include):
			recipe, attributes = nil, nil
		default:
			recipe, attributes = j.addRecipe(tokens, attributes), nil
		}
	}
}

// statement reads a line that does not start a recipe, and reports whether it was one.
func (j *justfile) statement(tokens []string, include func(name string)) bool {
	last := tokens[len(tokens)-1]
	left, right, assigns := cutTokens(tokens, ":=")
	_, _, isRecipe := cutTokens(left, ":")
	switch {
	case isRecipe:
		return false
	case assigns && len(left) == 2 && left[0] == "alias":
		j.aliases[left[1]] = last
	case assigns && len(left) == 2 && left[0] == "set":
		if left[1] == "working-directory" {
			j.dir += "/" + justValue(last, nil)
		}
	case assigns && len(left) > 0:
		j.variables[left[len(left)-1]] = justExpression(right, j.variables)
	case tokens[0] == "import":
		first := j.first // An imported recipe is not the default.
		include(justValue(last, nil))
		j.first = first
	case tokens[0] == "mod" && len(tokens) > 2 && isQuoted(last):
		j.modules[tokens[len(tokens)-2]] = justModuleFiles(justValue(last, nil), "")
	case tokens[0] == "mod":
		j.modules[last] = justModuleFiles(last, ".just")
	}
	return true
}

func justModuleFiles(name, extension string) []string {
	return []string{name + extension, name + "/mod.just", name + "/justfile", name + "/Justfile", name + "/.justfile"}
}

// addRecipe reads "name parameter='default' *rest: dependency (other 'argument')".
func (j *justfile) addRecipe(tokens, attributes []string) *justRecipe {
	head, tail, _ := cutTokens(tokens, ":")
	if len(head) > 0 && head[0] == "@" {
		head = head[1:]
	}
	if len(head) == 0 {
		return nil
	}
	// A recipe can be defined once for each system, and all of those count.
	r := cmp.Or(j.recipes[head[0]], &justRecipe{})
	j.recipes[head[0]], j.first = r, cmp.Or(j.first, head[0])
	for i, attribute := range attributes {
		switch {
		case attribute == "default":
			j.first = head[0]
		case attribute == "working-directory" && i+2 < len(attributes):
			r.dir = justValue(attributes[i+2], nil)
		}
		r.stays, r.script = r.stays || attribute == "no-cd", r.script || attribute == "script"
	}
	r.parameters = justParameters(head[1:], j.variables)
	inParentheses := false
	for _, token := range tail {
		switch last := len(r.dependencies) - 1; {
		case token == "(":
			inParentheses, r.dependencies = true, append(r.dependencies, nil)
		case token == ")":
			inParentheses = false
		case inParentheses:
			r.dependencies[last] = append(r.dependencies[last], token)
		case token != "&":
			r.dependencies = append(r.dependencies, []string{token})
		}
	}
	return r
}

func justParameters(tokens []string, variables map[string]string) (parameters []justParameter) {
	variadic := false
	for i, token := range tokens {
		switch {
		case token == "*" || token == "+":
			variadic = true
		case token == "$" || token == "=":
		case i > 0 && tokens[i-1] == "=" && len(parameters) > 0:
			parameters[len(parameters)-1].fallback = justValue(token, variables)
		default:
			parameters = append(parameters, justParameter{name: token, variadic: variadic})
		}
	}
	return parameters
}

// justExpression turns values that are joined by / and + into shell text.
func justExpression(tokens []string, variables map[string]string) string {
	var out strings.Builder
	for out.Len() < maxCommand {
		i := slices.IndexFunc(tokens, func(token string) bool { return token == "/" || token == "+" })
		if i < 0 {
			return out.String() + justValue(strings.Join(tokens, ""), variables)
		}
		out.WriteString(justValue(strings.Join(tokens[:i], ""), variables) + strings.TrimPrefix(tokens[i], "+"))
		tokens = tokens[i+1:]
	}
	return unknownText
}

// justValue turns a string, a variable or a command in backticks into shell text. Anything else becomes a shell variable.
func justValue(expression string, variables map[string]string) string {
	if value, ok := variables[expression]; ok {
		return value
	}
	switch {
	case isQuoted(expression) && expression[0] == '`':
		return "$( " + expression[1:len(expression)-1] + ")"
	case isQuoted(expression):
		return expression[1 : len(expression)-1]
	case expression == "just_executable()":
		return "just"
	}
	return unknownText
}

func isQuoted(s string) bool {
	return len(s) > 1 && strings.ContainsAny(s[:1], "'\"`") && s[0] == s[len(s)-1]
}

func cutTokens(tokens []string, separator string) (before, after []string, found bool) {
	for i, token := range tokens {
		if token == separator {
			return tokens[:i], tokens[i+1:], true
		}
	}
	return tokens, nil, false
}
