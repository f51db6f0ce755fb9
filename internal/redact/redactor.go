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
	likely
	homePath
)

// New knows the credentials in environ and in files, such as a copied .env.
// Files that cannot be read are left out, since no command can read them either.
func New(environ []string, home string, files ...string) *Redactor {
	r := &Redactor{}
	for _, shape := range shapes() {
		r.add(shape)
	}
	for _, secret := range knownSecrets(environ, files) {
		k := likely
		if len(secret) < 8 {
			k = possible
		}
		r.add(rule{secret, func(_ string, at, after int) span { return span{at, after, k} }})
	}
	if home = strings.TrimRight(home, `/\`); len(home) > len("C:") {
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
	spans := r.scan(s)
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
