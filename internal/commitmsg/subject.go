package commitmsg

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"belay/internal/forge/inert"
	"belay/internal/plan"
	"belay/internal/text"
)

var (
	typePrefix = compile(`^(?:build|chore|ci|docs|feat|fix|perf|refactor|revert|style|test)(?:\([^)]+\))?!?: `)
	// opening is a phrase such as "In index.js, " before the verb.
	opening     = compile(`^(?i:in|for|on|under|within|inside) [^,]{1,60}, `)
	parenthesis = compile(` ?\([^()]*\)`)
	clauseStart = compile(`[,;:] | (?:and|so|that|which|because|when|while|where|by|with|without|using|instead|-|—) `)
	sentenceEnd = compile(`\w\w[)"'` + "`" + `]?[.!?] +\p{Lu}`)
)

// IsConventional reports whether most of some commits' messages follow Conventional Commits.
func IsConventional(messages []string) bool {
	n := 0
	for _, message := range messages {
		if typePrefix().MatchString(message) {
			n++
		}
	}
	return 2*n > len(messages)
}

// subject is the title, or else the start of the goal. cut says that it leaves out some of the goal that it came from.
func (c Commit) subject(title, goal string) (subject string, cut bool) {
	whole, limit := title, longest
	if title == "" {
		whole, limit = goal, width
	}
	subject, _, _ = strings.Cut(whole, "\n")
	if at := sentenceEnd().FindStringIndex(subject); at != nil && title == "" {
		subject = subject[:strings.LastIndexAny(subject[:at[1]], ".!?")]
	}
	subject = inert.CommitMessage(text.Line(strings.TrimLeft(subject, "# ")))
	prefix := typePrefix().FindString(subject)
	subject = shorten(subject[len(prefix):], limit-cmp.Or(len(prefix), c.typeRoom()))
	cut = title == "" && prefix+subject != strings.TrimSuffix(goal, ".")
	subject = cmp.Or(subject, "Complete step "+c.Step)
	if !c.Conventional {
		return prefix + subject, cut
	}
	return cmp.Or(prefix, c.typeOf(subject)+": ") + uncapitalize(subject), cut
}

// typeRoom is the most that adding a type can add to a subject.
func (c Commit) typeRoom() int {
	if c.Conventional {
		return len("refactor: ")
	}
	return 0
}

// shorten drops parts of a sentence until it fits: its opening phrase, what is in parentheses, and then clauses or words from its end.
func shorten(s string, limit int) string {
	limit = max(limit, width/3)
	fits := func(s string) bool { return utf8.RuneCountInString(s) <= limit }
	if s = strings.TrimRight(s, ".: "); fits(s) {
		return s
	}
	if rest := opening().ReplaceAllString(s, ""); rest != s {
		first, size := utf8.DecodeRuneInString(rest)
		s = string(unicode.ToUpper(first)) + rest[size:]
	}
	if !fits(s) {
		s = strings.TrimSpace(parenthesis().ReplaceAllString(s, ""))
	}
	if fits(s) {
		return s
	}
	for _, at := range slices.Backward(clauseStart().FindAllStringIndex(s, -1)) {
		if at[0] >= limit/4 && fits(s[:at[0]]) {
			return strings.TrimRight(s[:at[0]], ".,;: ")
		}
	}
	words := strings.Fields(string([]rune(s)[:limit]))
	dangling := strings.Fields("a an the to of in on at for from into and or as is its")
	for end := len(words) - 1; end > 0; end-- { // The last word may be cut, so it always goes.
		if !slices.Contains(dangling, words[end-1]) {
			return strings.TrimRight(strings.Join(words[:end], " "), ".,;:")
		}
	}
	return strings.Join(words, " ")
}

// uncapitalize makes a subject start as commitlint wants. A name such as README is quoted instead, which it accepts.
func uncapitalize(s string) string {
	first, size := utf8.DecodeRuneInString(s)
	if !unicode.IsUpper(first) {
		return s
	}
	if word, _, _ := strings.Cut(s, " "); strings.ContainsFunc(word[size:], unicode.IsUpper) {
		return "`" + word + "`" + s[len(word):]
	}
	return string(unicode.ToLower(first)) + s[size:]
}

// typeOf picks a conventional type by the changed files, or else by the subject's verb.
func (c Commit) typeOf(subject string) string {
	all := func(is func(string) bool) bool {
		return len(c.Paths) > 0 && !slices.ContainsFunc(c.Paths, func(p string) bool { return !is(p) })
	}
	switch {
	case all(func(p string) bool { return slices.Contains([]string{".md", ".mdx", ".rst", ".adoc"}, path.Ext(p)) }):
		return "docs"
	case all(plan.IsTest):
		return "test"
	}
	switch verb, _, _ := strings.Cut(strings.ToLower(subject), " "); verb {
	case "fix", "repair", "correct", "prevent", "handle", "avoid", "stop", "resolve":
		return "fix"
	case "add", "implement", "support", "allow", "create", "introduce", "let", "expose":
		return "feat"
	case "refactor", "rename", "move", "extract", "simplify", "split", "inline":
		return "refactor"
	}
	return "chore"
}
