// Package redact recognises credentials and keeps them out of what belay stores.
package redact

import (
	"slices"
	"strings"
)

// Credential reports whether an environment variable seems to hold a
// credential or to lead to one, by its name or by a URL in its value.
func Credential(name, value string) bool {
	return secretName(name) || urlSecret(value) != ""
}

func secretName(name string) bool {
	name = strings.ToUpper(name)
	words := strings.FieldsFunc(name, func(r rune) bool { return r < 'A' || r > 'Z' })
	return slices.ContainsFunc(words, func(word string) bool {
		switch word {
		case "KEY", "PASS", "PAT", "AUTH", "AUTHORIZATION", "BEARER", "COOKIE", "CREDS", "DSN", "JWT", "WEBHOOK", "XAUTHORITY":
			return true
		case "PWD":
			return len(words) > 1
		}
		return slices.ContainsFunc(secretEndings, func(end string) bool { return strings.HasSuffix(word, end) })
	}) || name == "BW_SESSION" || strings.HasPrefix(name, "OP_SESSION") || strings.Contains(name, "CONNECTION_STRING")
}

var secretEndings = []string{
	"TOKEN", "SECRET", "SECRETS", "PASSWORD", "PASSWD", "PASSPHRASE", "ASKPASS", "SSHPASS",
	"CREDENTIAL", "CREDENTIALS", "APIKEY", "ACCESSKEY", "SECRETKEY", "PRIVATEKEY",
}

// urlSecret is the password of the first URL in s that has one, or a user name
// that stands alone, as a token does.
func urlSecret(s string) string {
	for {
		before, rest, found := strings.Cut(s, "://")
		if !found {
			return ""
		}
		s = rest
		if end := strings.IndexAny(rest, "/ \t\r\n\"',"); end >= 0 {
			rest = rest[:end]
		}
		at := strings.LastIndexByte(rest, '@')
		if at <= 0 {
			continue
		}
		user, password, _ := strings.Cut(rest[:at], ":")
		if password != "" {
			return password
		}
		if strings.HasSuffix(before, "http") || strings.HasSuffix(before, "https") {
			return user
		}
	}
}
