// Package inert rewrites text that a model or a commenter wrote, so that GitHub, GitLab and
// Gitea show it and do not act on it.
//
// It puts a separator inside everything that a forge could act on, in code blocks too. The
// forges disagree about where a code block ends, bots read the raw text, and a squash merge
// copies a pull request's text into a commit message, where Markdown means nothing.
package inert

import (
	"regexp"
	"strings"
	"sync"

	"belay/internal/text"
)

const (
	zeroWidthSpace = "\u200b"
	noBreakSpace   = "\u00a0"
)

// Each pattern has two groups, and the separator goes between them.
var (
	// everywhere is what a forge acts on in any text.
	everywhere = patterns(
		// These are references to an issue or a pull request. An administrator can change
		// the keywords that close one, so every reference is split.
		`([#!])(\d)`,
		`(?i)(G[HL]\\?-)(\d)`,
		`(?i)(/(?:issues|incident|pulls?|merge_requests|work_items)\\?/)([\d%+])`,
		`(?i)(\[(?:issue|work\\?_item|epic)\\?:)([\w./\\-])`,
		// These turn CI off for a commit.
		`(?i)(\[)((?:skip|no)[ _-](?:ci|actions)\]|(?:ci|actions)[ _-]skip\])`,
		`(?i)(skip-)(checks:)`,
	)
	inMarkdown = patterns(
		`(@)([^\s\x{200b}])`,                 // a mention
		`(?m)(^[\s\p{Zs}]*/)(\pL)`,           // a slash command or a quick action
		`(<)([A-Za-z/!?])`,                   // HTML, which includes belay's marker
		`(&)([#\d]|[A-Za-z][A-Za-z\d]*;)`,    // an epic, or an entity that could spell any of these
		`([!\[])(\[)`,                        // an image, or a wiki link, which Gitea can show as one
		`(::)(include)`,                      // a file that GitLab would embed
		`(user\\?-)(attachments)`,            // a video that GitHub would embed
		"((?:```|~~~)[ \t\\p{Zs}]*)([\\w{])", // a diagram or a suggested change
	)
	// A title with one of these prefixes makes the pull request a draft.
	inTitle = patterns(`(?i)(^)([\[(]?(?:draft|wip)\b)`)
	// An address such as ann@example.com is no mention, and trailers need it whole.
	inCommit = patterns(`((?:^|[^A-Za-z\d])@)([\w.-])`)

	// closingPhrase matches a closing keyword before a URL or another tracker's key, such as
	// ABC-12. Those are left whole, because "UTF-8" has the same form.
	closingPhrase = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`((?i:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|implement(?:s|ed|ing)?|reopen(?:s|ed)?):?)` +
			`[ \t]+((?:issues? +)?(?:[A-Z][A-Z\d_]*-\d|(?i:https?://)))`)
	})
)

func patterns(sources ...string) func() []*regexp.Regexp {
	return sync.OnceValue(func() (compiled []*regexp.Regexp) {
		for _, source := range sources {
			compiled = append(compiled, regexp.MustCompile(source))
		}
		return compiled
	})
}

// Markdown is for a pull request's body or a reply. The result cannot mention anyone, refer to
// or close an issue, run a command, or embed HTML or an image. Other formatting is kept, and the
// separator is invisible. A code block that s leaves open also takes in any text after it.
func Markdown(s string) string {
	return separate(text.Block(s), zeroWidthSpace, everywhere, inMarkdown)
}

// Title is Markdown on one line, which also cannot make a pull request a draft.
func Title(s string) string {
	return separate(text.Line(s), zeroWidthSpace, everywhere, inMarkdown, inTitle)
}

// CommitMessage keeps a message from mentioning anyone, closing an issue or turning CI off.
// Its separator is a plain space, as in "# 12", because a terminal may show an invisible one
// as a code. Call it after wrapping the lines, which could undo it.
func CommitMessage(s string) string {
	return separate(text.Block(s), " ", everywhere, inCommit)
}

func separate(s, separator string, groups ...func() []*regexp.Regexp) string {
	for _, group := range groups {
		for _, pattern := range group() {
			// Matches can overlap, as in "@@a", so one pass may not be enough.
			for pattern.MatchString(s) {
				s = pattern.ReplaceAllString(s, "${1}"+separator+"${2}")
			}
		}
	}
	// The forges look for an ordinary space after the keyword.
	for closingPhrase().MatchString(s) {
		s = closingPhrase().ReplaceAllString(s, "${1}"+noBreakSpace+"${2}")
	}
	return s
}

// Fit shortens inert text to at most limit bytes, and ends it with notice if it did.
func Fit(s string, limit int, notice string) string {
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:max(limit-len(notice), 0)], "") + notice
}
