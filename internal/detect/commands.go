package detect

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"belay/internal/pattern"
)

// commandPaths is where in a repository some shell commands work.
type commandPaths struct {
	files   Files
	entered []string // the directories that they run in
	named   []string // the files and directories that their arguments name
}

// add reads a command that starts in dir. A word that the shell would have to expand is skipped.
func (c *commandPaths) add(dir, command string) {
	if file, err := syntax.NewParser().Parse(strings.NewReader(command), ""); err == nil {
		c.walk(dir, file)
	}
}

func (c *commandPaths) walk(dir string, top syntax.Node) {
	syntax.Walk(top, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Subshell, *syntax.CmdSubst:
			if node != top { // a cd inside ends with it
				c.walk(dir, node)
				return false
			}
		case *syntax.CallExpr:
			dir = c.call(dir, node.Args)
		}
		return true
	})
}

// call records one program's paths, and gives the directory in which the next one starts.
func (c *commandPaths) call(dir string, words []*syntax.Word) string {
	directoryFlags := []string{"cd", "pushd", "-C", "--prefix", "--dir", "--cwd", "--directory", "--project", "--working-dir"}
	var program, previous string
	for i, word := range words {
		arg := literal(word)
		if i == 0 {
			program = path.Base(arg)
		}
		if flag, value, ok := strings.Cut(arg, "="); ok && strings.HasPrefix(flag, "-") {
			previous, arg = flag, value
		} else if len(arg) > 2 && strings.HasPrefix(arg, "-C") {
			previous, arg = "-C", arg[2:]
		}
		file, _, _ := strings.Cut(arg, "::") // pytest names a test after its file
		target := path.Join(dir, pattern.Base(strings.TrimSuffix(file, "...")))
		switch {
		case arg == "" || arg == "--" || path.IsAbs(arg):
			continue
		case (program == "sh" || program == "bash") && strings.HasPrefix(previous, "-") && strings.HasSuffix(previous, "c"):
			c.add(dir, arg)
		case !filepath.IsLocal(target):
		case slices.Contains(directoryFlags, previous):
			c.entered = append(c.entered, target)
			if program == previous {
				return target
			}
		case target != dir && (strings.Contains(arg, "/") || i > 0 && c.files.Has(target)):
			c.named = append(c.named, target)
		}
		previous = arg
	}
	return dir
}

// literal is a word without its quotes, or "" if its value depends on the shell.
func literal(word *syntax.Word) string {
	var b strings.Builder
	for _, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			b.WriteString(pattern.Unescape(part.Value))
		case *syntax.SglQuoted:
			b.WriteString(part.Value)
		case *syntax.DblQuoted:
			b.WriteString((&syntax.Word{Parts: part.Parts}).Lit())
		default:
			return ""
		}
	}
	return b.String()
}
