package check

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"belay/internal/problem"
	"belay/internal/proc"
)

// shellCommand gives the arguments that run a script under -e and pipefail, so
// that neither a later line nor the end of a pipe hides a failure. It prefers
// bash, whose syntax people type and plans accept.
func shellCommand(script string) ([]string, error) {
	script = forgiveSIGPIPE(script)
	if bash, err := proc.LookPath("bash"); err == nil {
		// Over SSH, bash would read ~/.bashrc without --norc.
		return []string{bash, "--norc", "-e", "-o", "pipefail", "-c", script}, nil
	}
	sh, err := proc.LookPath(proc.Shell)
	if err != nil {
		return nil, problem.New(problem.Broken, "checks need a shell, and there is no bash or sh on PATH").Then("belay doctor")
	}
	return []string{sh, "-e", "-c", "if (set -o pipefail) 2>/dev/null; then set -o pipefail; fi; " + script}, nil
}

// sigpipeTraps make a subshell succeed if it, or its last program, dies of SIGPIPE.
const sigpipeTraps = `trap 'exit 0' PIPE; trap '[ $? != 141 ] || exit 0' EXIT`

// forgiveSIGPIPE wraps each writer of a pipeline in a subshell with those traps.
// Under pipefail, `seq 1000000 | grep -q 5` would otherwise fail because grep leaves early.
func forgiveSIGPIPE(script string) string {
	parser := syntax.NewParser()
	file, err := parser.Parse(strings.NewReader(script), "")
	if err != nil {
		return script // The shell will say what is wrong.
	}
	var pipes []*syntax.BinaryCmd
	syntax.Walk(file, func(node syntax.Node) bool {
		if cmd, ok := node.(*syntax.BinaryCmd); ok && (cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll) {
			pipes = append(pipes, cmd)
		}
		return true
	})
	traps, err := parser.Parse(strings.NewReader(sigpipeTraps), "")
	if len(pipes) == 0 || err != nil {
		return script
	}
	for _, pipe := range pipes {
		// In a | b | c, the left side is itself the pipe a | b, and its writer here is b.
		writer := &pipe.X
		if inner, ok := pipe.X.Cmd.(*syntax.BinaryCmd); ok && slices.Contains(pipes, inner) {
			writer = &inner.Y
		}
		*writer = &syntax.Stmt{Cmd: &syntax.Subshell{Stmts: append(slices.Clip(traps.Stmts), *writer)}}
	}
	var out strings.Builder
	if syntax.NewPrinter().Print(&out, file) != nil {
		return script
	}
	return out.String()
}
