// Package text keeps users' and models' text harmless on a terminal, and
// formats the few quantities that belay prints.
package text

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	xunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
)

// Decode reads a file that a person saved, honouring a byte-order mark.
func Decode(data []byte) ([]byte, error) {
	out, _, err := transform.Bytes(xunicode.BOMOverride(xunicode.UTF8.NewDecoder()), data)
	return out, err
}

// Block spells out every control character but newline and tab, so that s
// cannot move the cursor, recolour or reorder what a terminal shows.
func Block(s string) string {
	var b strings.Builder
	for s = strings.ReplaceAll(s, "\r\n", "\n"); ; {
		at := strings.IndexFunc(s, isUnsafe)
		if at < 0 {
			if b.Len() == 0 {
				return s
			}
			return b.String() + s
		}
		r, size := utf8.DecodeRuneInString(s[at:])
		b.WriteString(s[:at])
		s = s[at+size:]
		if r == utf8.RuneError {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
}

func isUnsafe(r rune) bool {
	if r < 0x7f {
		return r < ' ' && r != '\n' && r != '\t'
	}
	return r == utf8.RuneError || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
}

// Line is Block on one line.
func Line(s string) string { return strings.Join(strings.Fields(Block(s)), " ") }

// Clip shortens s to at most n runes, marking the cut.
func Clip(s string, n int) string {
	if len(s) <= n {
		return s
	}
	runes := []rune(s)
	if len(runes) <= n {
		return s
	}
	return string(runes[:max(n-1, 0)]) + "…"
}

// Slug makes a name of at most n bytes that is safe in a ref, a path and a command.
func Slug(s string, n int) string {
	var slug string
	for word := range strings.FieldsFuncSeq(strings.ToLower(unaccented(s)), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	}) {
		if slug == "" {
			slug = word[:min(n, len(word))]
			continue
		}
		if len(slug)+1+len(word) > n {
			break
		}
		slug += "-" + word
	}
	return slug
}

// unaccented writes é as e, and a full-width letter as the plain one.
func unaccented(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return r
	}, norm.NFKD.String(s))
}

// Fence gives a run of backticks, no shorter than least, that nothing in s can close.
func Fence(s string, least int) string {
	for run := range strings.FieldsFuncSeq(s, func(r rune) bool { return r != '`' }) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}

// Short abbreviates an object id or a digest.
func Short(id string) string { return id[:min(len(id), 10)] }

// Count gives "1 step" or "2 steps".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// List joins up to most items on one line, and counts the rest.
func List(items []string, most int) string {
	if len(items) <= most {
		return Line(strings.Join(items, ", "))
	}
	return fmt.Sprintf("%s and %d more", List(items[:most], most), len(items)-most)
}

// Tokens gives 950, 12.3k or 4.5M.
func Tokens(n int64) string {
	switch {
	case n >= 1e6:
		return fmt.Sprintf("%.1fM", float64(n)/1e6)
	case n >= 1e3:
		return fmt.Sprintf("%.1fk", float64(n)/1e3)
	}
	return strconv.FormatInt(n, 10)
}

// Duration gives 0.4s, 12s, 3m05s, 45m or 2h.
func Duration(d time.Duration) string {
	if d < 10*time.Second {
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	s := int(d.Round(time.Second).Seconds())
	switch {
	case s < 60:
		return fmt.Sprintf("%ds", s)
	case s < 3600:
		return strings.TrimSuffix(fmt.Sprintf("%dm%02ds", s/60, s%60), "00s")
	}
	return strings.TrimSuffix(fmt.Sprintf("%dh%02dm", s/3600, s/60%60), "00m")
}

// Size gives 512 B, 12 KiB or 4.5 GiB.
func Size(bytes int64) string { return humanize.IBytes(uint64(max(bytes, 0))) }

// Tail keeps at most the last n bytes of s, from the start of a line if it can.
func Tail(s string, n int) string {
	if len(s) <= n {
		return s
	}
	tail := strings.ToValidUTF8(s[len(s)-n:], "")
	if _, lines, _ := strings.Cut(tail, "\n"); strings.TrimSpace(lines) != "" {
		tail = lines
	}
	return "[…]\n" + tail
}

// Millis is Duration for a number of milliseconds, as the journal stores times.
func Millis(n int64) string { return Duration(time.Duration(n) * time.Millisecond) }
