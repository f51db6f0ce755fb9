package check

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"belay/internal/proc"
)

const builtins = `: [ alias bg break builtin caller cd compgen continue declare dirs disown echo enable exit export false fg
	getopts jobs kill let local mapfile popd printf pushd pwd read readarray readonly return set shift shopt test times
	trap true typeset ulimit umask unalias unset wait`

// Missing lists the programs that command needs and that the PATH in env lacks.
// It errs towards none: files in the repository at dir, which a change may yet
// add, do not count, nor does anything that the command may skip or provide itself.
func Missing(command, dir string, env []string) []string {
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return nil // the shell will say what is wrong
	}
	n := needs{dir: dir, own: strings.Fields(builtins)}
	for _, pair := range env {
		if name, value, _ := strings.Cut(pair, "="); strings.EqualFold(name, "PATH") {
			n.path = filepath.SplitList(value)
		}
	}
	syntax.Walk(file, n.visit)
	return n.missing
}

type needs struct {
	dir     string
	path    []string
	own     []string // builtins, and the command's functions
	unsure  bool     // from here on, the command may have changed PATH or looked for a program itself
	missing []string
}

func (n *needs) visit(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.FuncDecl:
		if node.Name != nil {
			n.own = append(n.own, node.Name.Value)
		}
		return n.optional(node)
	case *syntax.IfClause, *syntax.CaseClause, *syntax.WhileClause:
		return n.optional(node)
	case *syntax.BinaryCmd:
		if node.Op == syntax.OrStmt {
			return n.optional(node)
		}
	case *syntax.Assign:
		n.unsure = n.unsure || setsPath(node)
	case *syntax.CallExpr:
		if slices.ContainsFunc(node.Assigns, setsPath) {
			n.unsure = n.unsure || len(node.Args) == 0 // otherwise it lasts for one program
			return false
		}
		n.call(node.Args)
	}
	return !n.unsure
}

// optional looks at a part that may not run only for what it does to the rest.
func (n *needs) optional(node syntax.Node) bool {
	before := len(n.missing)
	syntax.Walk(node, func(inner syntax.Node) bool { return inner == node || n.visit(inner) })
	n.missing = n.missing[:before]
	return false
}

func setsPath(a *syntax.Assign) bool { return a.Name != nil && a.Name.Value == "PATH" }

func (n *needs) call(args []*syntax.Word) {
	if len(args) == 0 {
		return
	}
	name := args[0].Lit()
	switch name {
	case ".", "source", "eval", "command", "type", "hash", "which":
		n.unsure = true
	case "exec", "env", "nohup":
		n.call(args[1:])
	default:
		if strings.HasPrefix(name, "PATH=") {
			return
		}
		if strings.Contains(name, "=") { // an operand of env
			n.call(args[1:])
		} else if name != "" && name[0] != '-' && !strings.ContainsAny(name, `\*?{~`) &&
			!slices.Contains(n.own, name) && !slices.Contains(n.missing, name) && !n.found(name) {
			n.missing = append(n.missing, name)
		}
	}
}

func (n *needs) found(name string) bool {
	if strings.Contains(name, "/") {
		rel, err := filepath.Rel(n.dir, name)
		return !filepath.IsAbs(name) || err == nil && filepath.IsLocal(rel) || runnable(name)
	}
	return slices.ContainsFunc(n.path, func(dir string) bool {
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(n.dir, dir)
		}
		return runnable(filepath.Join(dir, name))
	})
}

func runnable(path string) bool {
	_, err := proc.LookPath(path)
	return err == nil
}
