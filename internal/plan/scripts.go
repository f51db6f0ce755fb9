package plan

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxShellDepth bounds `sh -c` within `sh -c`.
const maxShellDepth = 8

// scriptFinder follows a check as a shell would, and notes the files that it
// runs. A path that starts with the dynamic marker is known only by its end.
type scriptFinder struct {
	dir     string
	earlier []string // for `cd -` and popd
	depth   int
	found   *[]string
}

// scripts lists, in lower case, the files that the checks run directly.
func scripts(checks []Check) []string {
	var found []string
	for _, c := range checks {
		scriptFinder{dir: ".", found: &found}.command(c.Run)
	}
	return distinct(found)
}

func (f scriptFinder) command(command string) {
	if file, err := parseShell(command); err == nil && f.depth < maxShellDepth {
		f.depth++
		f.subshell(file.Stmts)
	}
}

// subshell works on a copy of f, so that a cd inside it ends with it.
func (f scriptFinder) subshell(stmts []*syntax.Stmt) {
	f.earlier = slices.Clip(f.earlier)
	for _, stmt := range stmts {
		syntax.Walk(stmt, f.visit)
	}
}

func (f *scriptFinder) visit(n syntax.Node) bool {
	switch n := n.(type) {
	case *syntax.Subshell:
		f.subshell(n.Stmts)
		return false
	case *syntax.CmdSubst:
		f.subshell(n.Stmts)
		return false
	case *syntax.Stmt:
		if call, ok := n.Cmd.(*syntax.CallExpr); ok {
			f.call(words(call), stdin(n))
		}
	}
	return true
}

func stdin(stmt *syntax.Stmt) string {
	for _, r := range stmt.Redirs {
		if r.Op == syntax.RdrIn {
			return unquoted(r.Word.Parts)
		}
	}
	return ""
}

func (f *scriptFinder) call(args []string, input string) {
	for len(args) > 0 {
		if strings.Contains(args[0], "/") {
			f.note(args[0])
		}
		program, rest := strings.TrimRight(path.Base(args[0]), "0123456789"), args[1:]
		if inner, ok := unwrap(program, rest); ok {
			args = inner
			continue
		}
		if program == "cd" || program == "pushd" || program == "popd" {
			f.changeDir(program, rest)
		} else if in, ok := interpreterNamed(program); ok {
			f.interpret(in, rest, input)
		} else {
			f.note(runnerFile(program, rest))
		}
		return
	}
}

func (f *scriptFinder) changeDir(program string, args []string) {
	to := dynamic
	if len(args) > 0 {
		to = args[len(args)-1]
	}
	if last := len(f.earlier) - 1; last >= 0 && (program == "popd" || to == "-") {
		f.dir, f.earlier = f.earlier[last], slices.Clip(f.earlier[:last])
		return
	}
	f.dir, f.earlier = f.resolve(to), append(f.earlier, f.dir)
}

func (f *scriptFinder) interpret(in interpreter, args []string, input string) {
	for i := 0; i < len(args); i++ {
		arg := args[i]
		option, _, _ := strings.Cut(arg, "=")
		short := len(arg) > 1 && (arg[0] == '-' || arg[0] == '+') && arg[1] != '-'
		switch {
		case in.shell && short && strings.Contains(arg, "c") && i+1 < len(args):
			f.command(args[i+1])
			return
		case slices.Contains(strings.Fields(in.noScript), option):
			return
		case slices.Contains(strings.Fields(in.valueOptions), arg), in.shell && short && strings.HasSuffix(arg, "o"):
			i++
		case !short && !strings.HasPrefix(arg, "-") && (arg != "run" || !in.hasRun):
			f.note(arg)
			return
		}
	}
	f.note(input)
}

func (f *scriptFinder) note(file string) {
	if file != "" {
		*f.found = append(*f.found, strings.ToLower(f.resolve(file)))
	}
}

func (f *scriptFinder) resolve(name string) string {
	if !path.IsAbs(name) {
		name = f.dir + "/" + name
	}
	i := strings.LastIndex(name, dynamic)
	if i < 0 {
		return path.Clean(name)
	}
	_, tail, _ := strings.Cut(name[i:], "/")
	return dynamic + path.Clean("/"+tail)
}

// isScript reports whether a lower-case path is a script, or stands where a directory above one does.
func isScript(script, file string) bool {
	if tail, ok := strings.CutPrefix(script, dynamic); ok {
		return strings.HasSuffix("/"+file, tail)
	}
	return script == file || strings.HasPrefix(script, file+"/")
}
