package detect

import (
	"regexp"
	"strings"
)

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// quote makes each word one argument of a shell command.
func quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// firstOf is a command that tries each of several until one succeeds. It can follow &&.
func firstOf(commands ...string) string { return "{ " + strings.Join(commands, " || ") + "; }" }

// unbraced drops the braces from a command that is a firstOf and nothing else.
func unbraced(command string) string {
	inner, opened := strings.CutPrefix(command, "{ ")
	if inner, closed := strings.CutSuffix(inner, "; }"); opened && closed && !strings.Contains(inner, "; }") {
		return inner
	}
	return command
}

// inDirectory makes a command run in a directory. The command has no || or ; outside braces.
func inDirectory(dir, command string) string {
	switch {
	case dir == ".":
		return command
	case dir[0] == '-':
		dir = "./" + dir
	}
	return "cd " + quote(dir) + " && " + command
}
