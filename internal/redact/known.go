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
func knownSecrets(environ, files []string) []string {
	var values []string
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		values = append(values, secretsOf(name, value)...)
	}
	for _, file := range files {
		values = append(values, fileSecrets(file)...)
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
	located := (filepath.IsAbs(value) || strings.HasPrefix(value, "~/") || strings.HasPrefix(value, "./") ||
		strings.Contains(value, "://")) && !generated(value)
	if _, err := os.Lstat(value); located || err == nil && filepath.IsAbs(value) {
		return nil
	}
	// AUTH_MODE=disabled and SORT_KEY=created_at are settings.
	if !endsInSecret(name) && !generated(value) && (len(value) < 12 || !strings.ContainsAny(value, digits)) {
		return nil
	}
	return []string{value}
}

// fileSecrets reads settings of one line each, as in .env, INI, TOML, YAML and
// indented JSON. PORT=3000 is no secret, but a random value is, whatever its name.
func fileSecrets(file string) []string {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > maxFile {
		return nil
	}
	data, _ := os.ReadFile(file)
	data, _ = text.Decode(data)
	var values []string
	for line := range strings.Lines(string(data)) {
		name, value := setting(line)
		values = append(values, secretsOf(name, value)...)
		for _, word := range []string{value, strings.Trim(line, " \t\r\n\"',")} {
			if len(word) >= 20 && skip(word, skip(word, 0, isValue), isPadding) == len(word) && generated(word) {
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
