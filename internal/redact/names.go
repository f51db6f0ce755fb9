// Package redact recognises credentials and keeps them out of what belay stores.
package redact

import (
	"slices"
	"strings"
	"unicode"
)

// Credential reports whether an environment variable seems to hold a
// credential or to lead to one, by its name or by a URL in its value.
func Credential(name, value string) bool {
	return secretName(name) || urlSecret(value) != ""
}

// nameWords splits a variable's name into its words, in capitals.
func nameWords(name string) []string {
	return strings.FieldsFunc(strings.ToUpper(name), func(r rune) bool { return r < 'A' || r > 'Z' })
}

func secretName(name string) bool {
	name = strings.ToUpper(name)
	words := nameWords(name)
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

// endsInSecret tells DB_PASSWORD from PASSWORD_POLICY.
func endsInSecret(name string) bool {
	name = strings.TrimRight(strings.ToUpper(name), digits+" \t\"'_")
	return surelySecretName(name) || strings.HasSuffix(name, "PASS") || strings.HasSuffix(name, "PWD")
}

// surelySecretName is for names in any text, where a bare "key" is rarely a credential.
func surelySecretName(name string) bool {
	name = strings.Map(func(r rune) rune {
		if r == '_' || r == '-' {
			return -1
		}
		return unicode.ToUpper(r)
	}, name)
	return slices.ContainsFunc(secretEndings, func(end string) bool { return strings.HasSuffix(name, end) })
}

// isCursorName reports whether a token is one that marks a place in a listing or identifies a request, and opens nothing.
func isCursorName(name string) bool {
	name = strings.Join(nameWords(name), "")
	kind, isToken := strings.CutSuffix(name, "TOKEN")
	return isToken && slices.ContainsFunc([]string{
		"NEXT", "PREV", "PREVIOUS", "NEXTPAGE", "PREVPAGE", "PREVIOUSPAGE", "STARTPAGE", "PAGING", "PAGINATION",
		"CONTINUATION", "CONTINUE", "CURSOR", "NEXTSYNC", "RESUME", "SKIP", "DELTA", "IDEMPOTENCY", "CLIENTREQUEST",
	}, func(end string) bool { return strings.HasSuffix(kind, end) }) || name == "PAGETOKEN" || name == "SYNCTOKEN"
}

// urlSecret is the secret of the first URL in s that has one.
func urlSecret(s string) string {
	for after := 0; ; {
		i := strings.Index(s[after:], "://")
		if i < 0 {
			return ""
		}
		after += i + len("://")
		if start, end := urlLogin(s, after-len("://"), after); start < end {
			return s[start:end]
		}
	}
}

// urlLogin finds the password of the URL whose "://" is s[at:after], or a user
// name that stands alone, as a token does.
func urlLogin(s string, at, after int) (start, end int) {
	authority := s[after:min(len(s), after+maxSecret/2)]
	if i := strings.IndexAny(authority, "/ \t\r\n\"',"); i >= 0 {
		authority = authority[:i]
	}
	login := authority[:max(0, strings.LastIndexByte(authority, '@'))]
	user, password, _ := strings.Cut(login, ":")
	switch {
	case password != "":
		return after + len(user) + 1, after + len(login)
	case strings.HasSuffix(s[:at], "http"), strings.HasSuffix(s[:at], "https"):
		return after, after + len(user)
	}
	return 0, 0
}
