package workflow

import (
	"errors"
	"regexp"
	"strings"
	"sync"

	"modernc.org/quickjs"
)

// A script mixes a module's exports with a function's return, so it runs as a
// function's body with its exports rewritten. Only the parser can tell code
// from the same words in a prompt, so its errors point out what to rewrite.
const (
	opening    = `$belay.start(async function () {"use strict"; `
	closing    = "\n})"
	maxExports = 100
)

var (
	exportPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^export[\s\p{Zs}]+(?:(default\b)|((?:const|let|var)[\s\p{Zs}]+meta[\s\p{Zs}]*=))?`)
	})
	stepPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([^.\w$\\])(step\s*\()`) })
)

// normalizeSource drops a byte-order mark and unifies line endings, so that line numbers are right.
func normalizeSource(source string) string {
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(source, "\uFEFF"))
}

// compile gives the program that runs a script, as text and as bytecode.
func compile(vm *quickjs.VM, source string) (string, []byte, error) {
	source = normalizeSource(source)
	if strings.HasPrefix(source, "#!") {
		source = "//" + source
	}
	program := opening + source + closing
	for range maxExports {
		code, err := vm.Compile(program, quickjs.EvalGlobal)
		syntax, ok := errors.AsType[*quickjs.Error](err)
		if !ok {
			return program, code, err
		}
		at := offset(program, syntax.LineNumber, syntax.ColumnNumber)
		match := exportPattern().FindStringSubmatch(program[at:])
		if match == nil {
			return "", nil, syntaxError(syntax, source)
		}
		rewritten := strings.Repeat("\n", strings.Count(match[0], "\n"))
		switch {
		case match[1] != "":
			rewritten += "$belay.main ="
		case match[2] != "":
			rewritten += "const meta = $belay.meta ="
		}
		program = program[:at] + rewritten + program[at+len(match[0]):]
	}
	return "", nil, &scriptError{Message: "there are over 100 exports; only meta and the default are read"}
}

func syntaxError(err *quickjs.Error, source string) *scriptError {
	lines := strings.Split(strings.TrimRight(source, "\n"), "\n")
	f := &scriptError{Name: err.Name, Message: err.Message, line: max(1, min(err.LineNumber, len(lines)))}
	if line := strings.TrimSpace(lines[f.line-1]); strings.HasPrefix(line, "import ") {
		f.Name, f.Message = "", "a workflow cannot import; agent(), workflow() and the rest are globals"
	} else if err.LineNumber > len(lines) {
		f.Name, f.Message = "", "the script ends too early; a bracket or quote is still open"
	}
	return f
}

// offset finds a line and column, which count characters from 1.
func offset(s string, line, column int) int {
	for i, r := range s {
		switch {
		case line > 1 && r == '\n':
			line--
		case line <= 1:
			column--
			if column <= 0 {
				return i
			}
		}
	}
	return len(s)
}

// callsStep reports whether step( occurs in code: a mark put before each one
// is harmless in strings and comments, and a syntax error anywhere else.
func callsStep(vm *quickjs.VM, program string) bool {
	if !strings.Contains(program, "step") {
		return false
	}
	marked := stepPattern().ReplaceAllString(program, "$1@$2")
	if marked == program {
		return false
	}
	_, err := vm.Compile(marked, quickjs.EvalGlobal)
	return err != nil
}
