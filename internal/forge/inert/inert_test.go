package inert_test

import (
	"html"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"

	"belay/internal/forge/inert"
	"belay/internal/text"
)

func TestOrdinaryTextIsKept(t *testing.T) {
	const markdown = "# Title\n\n- a < b && `c[0]`\n\n| a | b |\n|---|---|\n\n[docs](https://example.com/a#b)\n```\ncode\n```"
	if got := inert.Markdown(markdown); got != markdown {
		t.Errorf("got %q", got)
	}
	const trailer = "\n\nSigned-off-by: Ann <ann@example.com>"
	if got := inert.CommitMessage("Fixes #12 for @ann [skip ci]" + trailer); got != "Fixes # 12 for @ ann [ skip ci]"+trailer {
		t.Errorf("got %q", got)
	}
}

// These follow the forges' own patterns.
var (
	mention = regexp.MustCompile(`(^|\W)@[\w.-]`)
	closing = regexp.MustCompile(`(?i:clos(e[sd]?|ing)|fix(e[sd]|ing)?|resolv(e[sd]?|ing)|implement(s|ed|ing)?):? +(issues? +)?([A-Z][A-Z0-9_]+-\d|https?://)` +
		`|[#!]\d|(?i:GH-\d|/issues/\d)`)
	command = regexp.MustCompile(`(?m)^\s*/[a-zA-Z]`)
)

func FuzzNothingActs(f *testing.F) {
	for _, seed := range []string{
		"@ann @@org/team _@all_ \\@bob &#64;eve &commat;eve", "Fixes #1, closes o/r#2, GH-3, GH\\-4 and !5", "fix: https://a.test/o/r/-/issues/6",
		"Implements issue ABC-1", "/close\n  /merge\r/approve\r\n/label ~a", "<img src=x> <!-- belay answers 1 --> <?x?>", "![a](b) !![[c]] ![d]\n\n[d]: e",
		"```suggestion\nx\n```", "`` ` `` @ann `", "WIP: [Draft] x", "\xff\u202e#\x001",
	} {
		f.Add(seed, uint8(20))
	}
	markdown := goldmark.New(goldmark.WithExtensions(extension.GFM))
	f.Fuzz(func(t *testing.T, s string, limit uint8) {
		body := inert.Markdown(s)
		cut := inert.Fit(body, int(limit)+3, "…")
		if len(cut) > int(limit)+3 || !utf8.ValidString(cut) {
			t.Fatalf("bad cut %q", cut)
		}
		for _, out := range []string{body, cut, inert.Title(s)} {
			var page strings.Builder
			if err := markdown.Convert([]byte(out), &page); err != nil {
				t.Fatal(err)
			}
			shown := html.UnescapeString(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(page.String(), "\n"))
			if mention.MatchString(out) || mention.MatchString(shown) || closing.MatchString(out) || command.MatchString(out) || strings.Contains(out, "<!--") ||
				strings.Contains(page.String(), "<img") || strings.Contains(page.String(), "<!-- raw HTML") {
				t.Fatalf("%q still acts: %s", out, page.String())
			}
		}
		if message := inert.CommitMessage(s); mention.MatchString(message) || closing.MatchString(message) || inert.CommitMessage(message) != message {
			t.Fatalf("the commit message %q still acts, or changes again", message)
		}
		visible := strings.NewReplacer("\u200b", "", "\u00a0", "", " ", "", "\t", "")
		if inert.Markdown(body) != body || visible.Replace(body) != visible.Replace(text.Block(s)) {
			t.Fatalf("%q changes again, or lost text", body)
		}
	})
}
