package plan

import (
	"slices"
	"strings"
)

// interpreter is a program whose first operand is a script.
type interpreter struct {
	valueOptions string // options that take the next word
	noScript     string // words after which operands are modules, code, or a test runner's files
	shell        bool
	hasRun       bool // `run` may come before the script
}

func interpreterNamed(program string) (interpreter, bool) {
	name, _, _ := strings.Cut(program, ".") // python3.12, node.exe
	switch strings.TrimRight(name, "0123456789") {
	case "sh", "bash", "zsh", "dash", "ksh", "ash", "fish":
		return interpreter{shell: true, valueOptions: "-O --rcfile", noScript: "-n"}, true
	case "python", "pypy", "py":
		return interpreter{valueOptions: "-W -X", noScript: "-m -c -munittest -mpytest"}, true
	case "node", "nodejs", "tsx", "ts-node", "zx":
		return interpreter{valueOptions: "-r --require --import --loader --env-file -C", noScript: "--test -e --eval -p --print --check -c --run"}, true
	case "deno", "bun":
		return interpreter{hasRun: true, valueOptions: "-c --config", noScript: "test lint fmt check task build x install -e eval"}, true
	case "ruby", "perl", "php", "lua", "Rscript", "julia", "elixir", "pwsh", "powershell":
		return interpreter{valueOptions: "-I -r -d -ExecutionPolicy", noScript: "-e -E -c -l -S -Command"}, true
	}
	return interpreter{shell: true}, program == "source" || program == "."
}

// unwrap gives the command that a program such as env or `uv run` starts.
// The program's name has lost its trailing digits, so c8 is "c".
func unwrap(program string, args []string) ([]string, bool) {
	switch program {
	case "env", "exec", "command", "time", "timeout", "nice", "nohup", "stdbuf", "xvfb-run", "npx", "cross-env", "xargs", "c", "nyc", "corepack":
	case "uv", "poetry", "pipenv", "pdm", "hatch", "conda", "mamba", "micromamba", "pixi", "coverage", "bundle", "pnpm", "yarn", "npm":
		script := program == "npm" || program == "pnpm" || program == "yarn" // their `run` names an entry of package.json
		if len(args) == 0 || args[0] != "exec" && (args[0] != "run" || script) {
			return nil, false
		}
		args = args[1:]
		if program == "coverage" || len(args) > 0 && strings.HasSuffix(args[0], ".py") {
			return append([]string{"python"}, args...), true
		}
	case "mise":
		_, inner, ok := cutTokens(args, "--")
		return inner, ok && (args[0] == "exec" || args[0] == "x")
	default:
		return nil, false
	}
	valueOptions := []string{"-u", "-s", "--signal", "--with", "--python", "--extra", "--group"}
	if program == "conda" || program == "mamba" || program == "micromamba" || program == "pixi" {
		valueOptions = []string{"-n", "--name", "-p", "--prefix", "-r", "--root-prefix", "-e", "--environment"}
	}
	for len(args) > 0 {
		arg := args[0]
		if len(args) > 1 && slices.Contains(valueOptions, arg) {
			args = args[1:]
		} else if arg != "" && arg[0] != '-' && !strings.Contains(arg, "=") && strings.Trim(arg, "0123456789.smh") != "" || arg == "sh" {
			break
		}
		args = args[1:]
	}
	return args, true
}

// runnerFile gives the file that `make -f` or `go run` is told to carry out, or "".
func runnerFile(program string, args []string) string {
	switch program {
	case "make", "gmake", "just", "awk":
		if i := slices.Index(args, "-f"); i >= 0 && i+1 < len(args) {
			return args[i+1]
		}
	case "go":
		if len(args) > 1 && args[0] == "run" && strings.HasSuffix(args[1], ".go") {
			return args[1]
		}
	}
	return ""
}
