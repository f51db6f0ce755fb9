package config

import (
	"os"
	"testing"
	"time"
)

func TestListsOfTables(t *testing.T) {
	p := newPlace(t)
	want := Review{
		Rules: []ReviewRule{{[]string{"db"}, "Migrations\nare reversible."}, {nil, "No panics."}},
		Also:  []Reviewer{{Model: "m", Effort: "high"}},
	}
	for _, content := range []string{
		"[review]\nrules = [{paths = ['db/'], text = \"Migrations\\nare reversible.\"}, # why\n {text = 'No panics.'}]\nalso = {model = 'm', effort = 'High'}",
		"[[review.rules]]\npaths = 'db' # why\ntext = '''\nMigrations\nare reversible.'''\n[[review.also]]\nmodel = 'm'\neffort = 'high'\n\n[[review.rules]]\ntext = 'No panics.'",
	} {
		p.write(p.repo, "checks = ['a']\n"+content)
		p.equal(p.load().Review, want)
		shown, err := Get(p.where(), rulesKey)
		p.ok(err)
		p.equal(shown.Source, p.repo)
		p.ok(Set(p.repo, rulesKey, []string{"{text = 'Other.'}"}))
		p.equal(p.load().Review, Review{[]ReviewRule{{nil, "Other."}}, want.Also})
		p.ok(Set(p.repo, rulesKey, []string{shown.Value}))
		p.equal(p.load().Review, want)
		p.ok(Unset(p.repo, rulesKey))
		p.ok(Unset(p.repo, alsoKey))
		p.equal(p.load().Review, Review{})
		p.equal(p.load().Checks, []string{"a"})
	}
	for content, want := range map[string]string{
		"review.rules = ['Be nice']":                      "each item is a table with the keys paths, text",
		"[[review.rules]]\npath = 'db'\ntext = 'x'":       `unknown key "path"`,
		"[[review.rules]]\npaths = 'db'":                  "needs a text",
		"review.rules = [{paths = ['../x'], text = 'x'}]": "outside the repository",
		"review.also = [{model = 5}]":                     "text in quotes",
		"review.also = [{}]":                              "needs a model",
		"review.also = [{backend = 'acp'}]":               "a repository cannot choose",
		"allow = ['flaky']":                               "is unknown",
	} {
		p.write(p.repo, content)
		p.refused(want)
	}
	p.ok(os.Remove(p.repo))
	p.write(p.user, "idle_timeout = '20m'\nreview.also = [{backend = 'acp'}]")
	p.equal(p.load().Review.Also, []Reviewer{{Backend: "acp"}})
	p.equal(p.load().IdleTimeout, 20*time.Minute)
	p.write(p.user, "allow = ['sandbox-off']")
	p.refused("only in a committed belay.toml")
}

func TestTeamRules(t *testing.T) {
	p := newPlace(t)
	for content, want := range map[string][]string{
		"checks = ['a']\nfrom_a_later_release = 1": {"a"},
		"checks = ['a']\nrequired = 'b'":           {"b"},
		"checks = ['a']\nrequired = []":            {},
	} {
		rules, err := ParseTeamRules("main:belay.toml", []byte(content))
		p.ok(err)
		p.equal(rules.Required, want)
	}
}
