package text

import "strings"

// ShellWord quotes s, if it needs that, for a command that a person will type.
func ShellWord(s string) string {
	if s != "" && strings.Trim(s, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-") == "" {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// Flag is a flag as it follows a command, or "" if it has no value.
func Flag(name, value string) string {
	if value == "" {
		return ""
	}
	return " " + name + " " + ShellWord(value)
}
