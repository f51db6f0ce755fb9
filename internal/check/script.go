package check

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// AbsentScript gives the file that command begins by running, if dir lacks it.
// Only the beginning counts, since any later script may be one that the command builds.
func AbsentScript(command, dir string) string {
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil || len(file.Stmts) != 1 {
		return ""
	}
	at := "."
	for _, args := range leadingCalls(file.Stmts[0]) {
		var script string
		switch {
		case len(args) == 2 && args[0] == "cd" && filepath.IsLocal(args[1]):
			at = path.Join(at, args[1])
			continue
		case len(args) > 1 && (args[0] == "sh" || args[0] == "bash") && !strings.HasPrefix(args[1], "-"):
			script = args[1]
		case len(args) > 0 && strings.Contains(args[0], "/"):
			script = args[0]
		}
		name := path.Join(at, script)
		if !filepath.IsLocal(script) || strings.ContainsAny(name, `\*?[{~`) {
			return ""
		}
		if _, err := os.Lstat(filepath.Join(dir, name)); errors.Is(err, fs.ErrNotExist) {
			return name
		}
		return ""
	}
	return ""
}

// leadingCalls gives the words of each command in a chain of &&. Anything but a plain command has none.
func leadingCalls(stmt *syntax.Stmt) [][]string {
	var words []string
	switch cmd := stmt.Cmd.(type) {
	case *syntax.BinaryCmd:
		if cmd.Op == syntax.AndStmt {
			return append(leadingCalls(cmd.X), leadingCalls(cmd.Y)...)
		}
	case *syntax.CallExpr:
		if !stmt.Negated && !stmt.Background {
			for _, arg := range cmd.Args {
				words = append(words, arg.Lit())
			}
		}
	}
	return [][]string{words}
}
