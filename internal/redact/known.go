package redact

import (
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/text"
)

const (
	// A shorter value would be masked all over ordinary text.
	minSecret = 6
	// A larger file is data, not settings.
	maxFile = 1 << 20
)

// knownSecrets lists each line of each secret, as it is and as URLs and JSON would quote it.
func (s Sources) knownSecrets() []string {
	var values []string
	for _, file := range s.Files {
		values = append(values, settingsSecrets(readSettings(file), false)...)
	}
	for _, file := range s.Copied {
		values = append(values, settingsSecrets(readSettings(file), IsEnvFile(file))...)
	}
	public := exampleValues(s.Examples)
	values = slices.DeleteFunc(values, func(value string) bool { return slices.Contains(public, value) })
	for _, pair := range s.Environ {
		name, value, _ := strings.Cut(pair, "=")
		values = append(values, secretsOf(name, value)...)
	}
	var secrets []string
	for _, value := range values {
		for line := range strings.Lines(strings.ReplaceAll(value, `\n`, "\n")) {
			if line = strings.TrimSpace(line); !commonplace(line) {
				quoted, _ := json.Marshal(line) // a string always encodes
				secrets = append(secrets, line, url.QueryEscape(line), string(quoted[1:len(quoted)-1]))
			}
		}
	}
	slices.Sort(secrets)
	return slices.Compact(secrets)
}

// secretsOf leaves out the variables that only lead to a credential, such as SSH_AUTH_SOCK.
func secretsOf(name, value string) []string {
	if password := urlSecret(value); password != "" {
		plain, _ := url.PathUnescape(password)
		return []string{password, plain}
	}
	if !secretName(name) {
		return nil
	}
	if isLocation(value) {
		return nil
	}
	// AUTH_MODE=disabled and SORT_KEY=created_at are settings.
	if !endsInSecret(name) && !looksRandom(value) && (len(value) < 12 || !strings.ContainsAny(value, digits)) {
		return nil
	}
	return []string{value}
}

// isLocation reports whether a value is a path or an address that has no random part, or a file that exists.
func isLocation(value string) bool {
	if _, err := os.Lstat(value); err == nil && filepath.IsAbs(value) {
		return true
	}
	return (filepath.IsAbs(value) || strings.HasPrefix(value, "~/") || strings.HasPrefix(value, "./") ||
		strings.Contains(value, "://")) && !looksRandom(value)
}

func readSettings(file string) string {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > maxFile {
		return ""
	}
	data, _ := os.ReadFile(file)
	data, _ = text.Decode(data)
	return string(data)
}

// settingsSecrets reads settings of one line each, as in .env, INI, TOML, YAML and
// indented JSON. PORT=3000 is no secret, but a random value is, whatever its name.
// With wide, so is every value that couldBeSecret.
func settingsSecrets(content string, wide bool) []string {
	var values []string
	for line := range strings.Lines(content) {
		name, value := setting(line)
		if wide && couldBeSecret(name, value) {
			values = append(values, value)
		}
		values = append(values, secretsOf(name, value)...)
		for _, word := range []string{value, strings.Trim(line, " \t\r\n\"',")} {
			if len(word) >= 20 && skip(word, skip(word, 0, isValue), isPadding) == len(word) && looksRandom(word) {
				values = append(values, word)
			}
		}
	}
	return values
}

func setting(line string) (name, value string) {
	i := strings.IndexAny(line, "=:")
	if strings.HasPrefix(line, "//") { // .npmrc: //host/:_authToken=value
		i = strings.IndexByte(line, '=')
	}
	if i < 0 {
		return "", ""
	}
	name, value = line[:i], strings.TrimSpace(line[i+1:])
	if value == "" || value[0] != '"' && value[0] != '\'' {
		value, _, _ = strings.Cut(value, " #")
		return name, strings.TrimSpace(value)
	}
	for end := 1; end < len(value); end++ {
		switch value[end] {
		case '\\':
			end++
		case value[0]:
			return name, value[1:end]
		}
	}
	return name, value[1:]
}

// commonplace values protect nothing, and occur in ordinary code and output.
func commonplace(value string) bool {
	switch strings.ToLower(value) {
	case "password", "secret", "postgres", "changeme", "example", "localhost", "development", "testing",
		"default", "enabled", "disabled", "required", "undefined", "unused":
		return true
	}
	return len(value) < minSecret || strings.HasPrefix(value, pemRule) || strings.HasPrefix(value, "${")
}
