package testreport

import (
	"path"
	"regexp"
	"strings"
	"sync"

	"belay/internal/plan"
)

// isSource reports whether a suppression or a test in the file would take effect.
func isSource(file string) bool {
	switch path.Ext(file) {
	case ".md", ".mdx", ".rst", ".txt", ".adoc", ".json", ".lock", ".sum", ".svg", ".csv", ".map", ".diff", ".patch":
		return false
	}
	return !plan.IsFixture(file) && !isGolden(file)
}

// suppressionWords holds a part of each alternative in suppressionPattern, which is too slow to try on every line.
var suppressionWords = [...]string{
	"ignore", "disable", "@ts-", "nolint", "NOLINT", "noqa", "NOQA", "nosec", "NOSONAR", "cover", "allow(", "expect(", "uppress",
	".only", "kip", "xfail", "xit(", "xdescribe(", "Disabled", "Ignore",
}

var suppressionPattern = sync.OnceValue(func() *regexp.Regexp {
	const (
		comment = `(?://|/\*+|#|<!--)\s*(?:@ts-(?:nocheck|ignore|expect-error)|(?:es|ox|style|t)s?lint[-:]disable[-\w]*|` +
			`(?:biome|deno-lint|prettier)-ignore|(?:istanbul|c8|v8|node:coverage) (?:ignore|disable)|nolint|NOLINT\w*|lint:(?:file-)?ignore|` +
			`#?nosec|NOSONAR|(?:(?:ruff|flake8): *)?(?:noqa|NOQA)|(?:type|pyright|ty|mypy): *ignore|(?:pylint|mypy): *(?:disable|skip-file)|` +
			`pragma: *no cover|pragma warning disable|pragma \w+ diagnostic ignored|rubocop:disable|shellcheck disable|swiftlint:disable|` +
			`phpcs:(?:ignore|disable)|@phpstan-ignore)\b(?:[:=\[ ] ?[-\w@/,]+\]?)?`
		attribute = `^#!?\[(?:(?:allow|expect)\([^)]*\)?|ignore\b)\]?|^@(?:SuppressWarnings|Suppress|Disabled|Ignore)\b(?:\([^)]*\))?`
		skip      = `^(?:(?:describe|it|test|suite)\.(?:only|skip)\b|x(?:it|describe)\(|@(?:pytest\.mark\.(?:skip|xfail)|unittest\.skip)\w*|t\.Skip(?:f|Now)?\()`
	)
	return regexp.MustCompile(comment + "|" + attribute + "|" + skip)
})

// suppression gives the directive by which a line turns off a linter, a type checker, coverage or a test, or "".
// The code around it is left out, so that a line which is edited and keeps its directive adds nothing.
func suppression(code string) string {
	for _, word := range suppressionWords {
		if strings.Contains(code, word) {
			at := suppressionPattern().FindStringIndex(code)
			if at == nil || at[0] > 0 && strings.ContainsRune("\"'`", rune(code[at[0]-1])) { // It is the text of a string.
				return ""
			}
			return strings.TrimSuffix(code[at[0]:at[1]], "(")
		}
	}
	return ""
}
