package redact

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/text"
)

// exampleEndings are the endings by which a .env file says that it is an example.
var exampleEndings = []string{".example", ".sample", ".template", ".dist"}

// IsEnvFile reports whether a file holds variables, by a name such as .env,
// .env.production, prod.env or .envrc. An example of such a file does not count.
func IsEnvFile(file string) bool {
	name := filepath.Base(file)
	isExample := slices.ContainsFunc(exampleEndings, func(ending string) bool { return strings.Contains("."+name, ending) })
	return !isExample && (strings.HasPrefix(name, ".env.") || strings.HasPrefix(name, ".env-") || strings.HasSuffix(name, ".env") || name == ".envrc")
}

// ExamplesOf lists the slash-separated paths where the examples of a .env file may be.
func ExamplesOf(file string) (paths []string) {
	for _, ending := range exampleEndings {
		paths = append(paths, file+ending, path.Join(path.Dir(file), ".env"+ending))
	}
	return paths
}

// exampleValues lists all that the examples of .env files give away.
func exampleValues(examples [][]byte) (values []string) {
	for _, data := range examples {
		data, _ = text.Decode(data) // what cannot be decoded gives nothing away
		values = append(values, settingsSecrets(string(data), true)...)
	}
	return values
}

// couldBeSecret is the wider test for a copied .env file, which commands can read
// and print. A value counts unless it, or its name, shows it to be an ordinary setting.
func couldBeSecret(name, value string) bool {
	const shortestMixed, shortestPlain = 8, 12
	words := nameWords(name)
	switch {
	case len(words) == 0 || slices.Contains(settingWords, words[len(words)-1]) || slices.Contains(words, "PUBLIC"):
		return false
	case strings.HasPrefix(strings.TrimSpace(name), "#") && strings.Contains(value, " "): // a sentence in a comment
		return false
	case isLocation(value), strings.Trim(value, digits+".:") == "" && strings.ContainsAny(value, ".:"):
		return false
	}
	return len(value) >= shortestPlain || len(value) >= shortestMixed && strings.ContainsAny(value, digits) && strings.Trim(value, digits) != ""
}

// settingWords end the names of variables whose values occur in ordinary code and output.
var settingWords = strings.Fields(`ADDR ADDRESS BUCKET DATABASE DB DIR DOMAIN DRIVER EMAIL ENV ENVIRONMENT FILE FLAGS FORMAT FROM
	HOST HOSTNAME HOSTS LANG LEVEL LOCALE MODE MODEL MODULE NAME OPTIONS OPTS ORIGIN ORIGINS PATH PORT PREFIX PROVIDER REGION
	TIMEOUT TIMEZONE TITLE TYPE TZ USER USERNAME VERSION ZONE`)
