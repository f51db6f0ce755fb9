package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	maxCommand = 64 << 10
	// dynamic replaces a part of a word, such as $VAR, that only the running shell can work out.
	dynamic = "\x00"
)

func parseShell(command string) (*syntax.File, error) {
	return syntax.NewParser().Parse(strings.NewReader(command), "")
}

// cleanCommand validates a check. In a clean room nothing is uncommitted, so
// it points each bare `git diff --check` at the commit before the change.
func cleanCommand(command string) (string, error) {
	if len(command) > maxCommand {
		return "", errors.New("is longer than 64 KiB; put it in a script")
	}
	if strings.Contains(command, dynamic) {
		return "", errors.New("holds a NUL character")
	}
	file, err := parseShell(command)
	if err != nil {
		return "", fmt.Errorf("is not a valid shell command: %w", err)
	}
	if len(file.Stmts) == 0 {
		return "", errors.New("runs nothing")
	}
	var ends []uint
	syntax.Walk(file, func(n syntax.Node) bool {
		if call, ok := n.(*syntax.CallExpr); ok {
			if i := bareDiffCheck(words(call)); i > 0 {
				ends = append(ends, call.Args[i].End().Offset())
			}
		}
		return true
	})
	slices.Sort(ends)
	var out strings.Builder
	var from uint
	for _, end := range ends {
		out.WriteString(command[from:end] + " $BELAY_BASE")
		from = end
	}
	return out.String() + command[from:], nil
}

// bareDiffCheck finds the last option of a `git diff --check` that names no commit, or gives 0.
func bareDiffCheck(args []string) int {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	operands := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return strings.HasPrefix(arg, "-") })
	if slices.Equal(operands, []string{"git", "diff"}) && slices.Contains(args, "--check") {
		return len(args) - 1
	}
	return 0
}

func words(call *syntax.CallExpr) []string {
	out := make([]string, len(call.Args))
	for i, arg := range call.Args {
		out[i] = unquoted(arg.Parts)
	}
	return out
}

func unquoted(parts []syntax.WordPart) string {
	var b strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			escaped := false
			for _, r := range part.Value {
				if escaped = !escaped && r == '\\'; !escaped {
					b.WriteRune(r)
				}
			}
		case *syntax.SglQuoted:
			b.WriteString(part.Value)
		case *syntax.DblQuoted:
			b.WriteString(unquoted(part.Parts))
		default:
			b.WriteString(dynamic)
		}
	}
	return b.String()
}
