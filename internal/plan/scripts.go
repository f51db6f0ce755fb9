package plan

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"belay/internal/detect"
)

const (
	// maxShellDepth bounds commands within commands, such as a script that a recipe runs.
	maxShellDepth = 16
	// maxCalls bounds the commands that are followed from one check.
	maxCalls = 20_000
)

// Call is a program that a check starts, with wrappers such as env taken off.
type Call struct {
	Program string // its name, with no directory or version number
	Args    []string
	// Captured means that its output goes to a pipe, a file or a variable, where more than a log may depend on it.
	Captured bool
}

// findings is what all the scriptFinders of one check have found.
type findings struct {
	base      detect.Files
	files     []string
	calls     []Call
	visited   map[visit]bool
	makefiles map[string]*makefile
	// recipeBytes is how much has been parsed of justfiles and Taskfiles.
	recipeBytes int
}

// visit identifies a script, package script or make target, so that each is followed once.
type visit struct {
	dir, file, entry string
	captured         bool
}

// scriptFinder follows a check as a shell would, and notes the files that it
// runs. A path that starts with the dynamic marker is known only by its end.
type scriptFinder struct {
	findings *findings
	dir      string
	earlier  []string // for `cd -` and popd
	script   string   // the file being read, or ""
	depth    int
	captured bool
}

func follow(base detect.Files, command string) *findings {
	found := &findings{base: base, visited: map[visit]bool{}, makefiles: map[string]*makefile{}}
	scriptFinder{findings: found, dir: "."}.command(command)
	return found
}

// Calls lists the programs that a command starts, also through the Makefiles, justfiles, Taskfiles, package scripts and shell scripts in base.
func Calls(base detect.Files, command string) []Call { return follow(base, command).calls }

// scripts lists the files that the checks run.
func scripts(base detect.Files, checks []Check) []string {
	var files []string
	for _, c := range checks {
		files = append(files, follow(base, c.Run).files...)
	}
	return distinct(files)
}

// firstVisit reports whether an entry of a file has yet to be followed from the current directory.
func (f scriptFinder) firstVisit(file, entry string) bool {
	key := visit{f.dir, file, entry, f.captured}
	first := !f.findings.visited[key]
	f.findings.visited[key] = true
	return first && len(f.findings.visited) < maxCalls
}

func (f scriptFinder) command(command string) {
	if file, err := parseShell(command); err == nil && f.depth < maxShellDepth && len(f.findings.calls) < maxCalls {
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
		f.capturing().subshell(n.Stmts)
		return false
	case *syntax.ProcSubst:
		f.capturing().subshell(n.Stmts)
		return false
	case *syntax.BinaryCmd:
		if n.Op == syntax.Pipe || n.Op == syntax.PipeAll {
			f.capturing().subshell([]*syntax.Stmt{n.X})
			f.subshell([]*syntax.Stmt{n.Y})
			return false
		}
	case *syntax.Stmt:
		if !f.captured && slices.ContainsFunc(n.Redirs, writesFile) {
			f.captured = true
			syntax.Walk(n, f.visit)
			f.captured = false
			return false
		}
		if call, ok := n.Cmd.(*syntax.CallExpr); ok {
			f.call(f.words(call), stdin(n))
		}
	}
	return true
}

func (f scriptFinder) capturing() scriptFinder {
	f.captured = true
	return f
}

func writesFile(r *syntax.Redirect) bool {
	return r.Op == syntax.RdrOut || r.Op == syntax.AppOut || r.Op == syntax.RdrAll || r.Op == syntax.AppAll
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
			f.run(args[0], false)
		}
		program, rest := strings.TrimRight(path.Base(args[0]), "0123456789"), args[1:]
		if inner, ok := unwrap(program, rest); ok {
			args = inner
			continue
		}
		f.findings.calls = append(f.findings.calls, Call{Program: program, Args: rest, Captured: f.captured})
		if program == "cd" || program == "pushd" || program == "popd" {
			f.changeDir(program, rest)
		} else if in, ok := interpreterNamed(program); ok {
			f.interpret(in, rest, input)
		} else {
			f.note(runnerFile(program, rest))
		}
		f.followMake(program, rest)
		f.followJust(program, rest)
		f.followTask(program, rest)
		f.followSettings(program)
		f.followPackageManager(program, rest)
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
			f.run(arg, in.shell)
			return
		}
	}
	f.run(input, in.shell)
}

func (f *scriptFinder) note(file string) {
	if file != "" {
		f.findings.files = append(f.findings.files, f.resolve(file))
	}
}

func (f *scriptFinder) resolve(name string) string {
	if rest, ok := strings.CutPrefix(name, repositoryRoot); ok {
		name = "." + rest
	} else if !path.IsAbs(name) {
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
