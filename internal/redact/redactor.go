package redact

import (
	"cmp"
	"slices"
	"strings"
)

const (
	mask = "[redacted]"
	// maxSecret is the longest credential that is sure to be found across two writes.
	maxSecret = 16 << 10
)

// Redactor masks known secrets, text that is shaped like a credential, and the
// home directory. It is safe for concurrent use. A nil Redactor changes nothing.
type Redactor struct {
	rules [256][]rule // by the first byte of their prefix
}

// rule is tried wherever its prefix occurs. Its find gets the text and both
// ends of the prefix, and gives an empty span if there is nothing to mask.
type rule struct {
	prefix string
	find   func(s string, at, after int) span
}

type span struct {
	start, end int
	kind       kind
}

type kind int

const (
	possible kind = iota // worth masking, but too often harmless to stop a change for
	short                // a known secret, but so short that it may occur by chance
	likely
	homePath
)

// Sources are where a Redactor learns its secrets. Files that cannot be read are
// left out, since no command can read them either.
type Sources struct {
	Environ  []string
	Home     string
	Files    []string // a value counts if it has a credential's name or looks random
	Copied   []string // as Files, but in a .env file every value that could be a secret counts
	Examples [][]byte // committed examples of .env files; what they give away does not count in a file
}

// New knows the credentials in environ and in files, such as a .env.
func New(environ []string, home string, files ...string) *Redactor {
	return Sources{Environ: environ, Home: home, Files: files}.Redactor()
}

// Redactor reads the sources.
func (s Sources) Redactor() *Redactor {
	r := &Redactor{}
	for _, shape := range shapes() {
		r.add(shape)
	}
	for _, secret := range s.knownSecrets() {
		k := likely
		if len(secret) < 8 {
			k = short
		}
		r.add(rule{secret, func(_ string, at, after int) span { return span{at, after, k} }})
	}
	if home := strings.TrimRight(s.Home, `/\`); len(home) > len("C:") {
		r.add(rule{home, findHome})
	}
	return r
}

func (r *Redactor) add(rule rule) {
	r.rules[rule.prefix[0]] = append(r.rules[rule.prefix[0]], rule)
}

// findHome leaves /home/anna alone for the user ann, and /var/root for root.
func findHome(s string, at, after int) span {
	longer := after < len(s) && (isWord(s[after]) || s[after] == '.' && after+1 < len(s) && isWord(s[after+1]))
	if longer || strings.LastIndexByte(s[at:after], '/') == 0 && !startsWord(s, at) {
		return span{}
	}
	return span{at, after, homePath}
}

// String redacts s.
func (r *Redactor) String(s string) string {
	if r == nil {
		return s
	}
	return maskSpans(s, r.scan(s))
}

// Prompt redacts text for an agent that must review or fix code. It masks known secrets and
// likely credentials, and leaves paths and the doubtful cases, which are mostly code.
func (r *Redactor) Prompt(s string) string {
	if r == nil {
		return s
	}
	return maskSpans(s, slices.DeleteFunc(r.scan(s), func(sp span) bool { return sp.kind == possible || sp.kind == homePath }))
}

func maskSpans(s string, spans []span) string {
	if len(spans) == 0 {
		return s
	}
	out, _ := rewrite(nil, s, spans, 0, len(s))
	return string(out)
}

// scan finds what to mask, in order. Spans may overlap.
func (r *Redactor) scan(s string) []span {
	var spans []span
	for i := range len(s) - 1 {
		for _, rule := range r.rules[s[i]] {
			if len(rule.prefix) > 1 && rule.prefix[1] != s[i+1] || !strings.HasPrefix(s[i:], rule.prefix) {
				continue
			}
			if found := rule.find(s, i, i+len(rule.prefix)); found.end > found.start {
				spans = append(spans, found)
			}
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Or(a.start-b.start, b.end-a.end, int(a.kind-b.kind)) })
	return spans
}

// rewrite appends s[from:to], redacted, to out. It goes on to the end of a span
// that crosses to, and says how far it came.
func rewrite(out []byte, s string, spans []span, from, to int) ([]byte, int) {
	masked := true // whether the text just before from is under a mask
	for _, sp := range spans {
		if sp.start >= max(to, from) {
			break
		}
		if sp.end <= from {
			continue
		}
		fresh := sp.start >= from
		if fresh {
			out = append(out, s[from:sp.start]...)
		}
		switch {
		case fresh && sp.kind == homePath:
			out, masked = append(out, '~'), false
		case fresh || !masked:
			out, masked = append(out, mask...), true
		}
		from = sp.end
	}
	to = max(to, from)
	return append(out, s[from:to]...), to
}

// KeepingHome is a Redactor that masks the same secrets, and leaves paths in the home directory usable.
func (r *Redactor) KeepingHome() *Redactor {
	if r == nil {
		return nil
	}
	kept := &Redactor{}
	for _, rule := range slices.Concat(r.rules[:]...) {
		if rule.find(rule.prefix, 0, len(rule.prefix)).kind != homePath {
			kept.add(rule)
		}
	}
	return kept
}
