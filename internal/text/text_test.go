package text

import (
	"testing"
	"time"
)

func TestText(t *testing.T) {
	decoded := func(s string) string {
		out, err := Decode([]byte(s))
		if err != nil {
			t.Error(err)
		}
		return string(out)
	}
	for _, c := range [][2]string{
		{decoded("\ufeffé"), "é"},
		{decoded("\xff\xfea\x00\xe9\x00"), "aé"},
		{decoded("\xfe\xff\x00a"), "a"},
		{Block("a\x1b[2J\r\n\tb\rc\u202ed\u009b\x9b"), `a\x1b[2J` + "\n\t" + `b\rc\u202ed\u009b` + "\ufffd"},
		{Line(" a\n\tb\u2028c "), "a b c"},
		{Clip("éééé", 4), "éééé"},
		{Clip("ééééé", 4), "ééé…"},
		{Slug("Fix: the ../token race!", 15), "fix-the-token"},
		{Slug("internationalization", 5), "inter"},
		{Slug("Réparer le cafe\u0301 ｍｅｎｕ", 30), "reparer-le-cafe-menu"},
		{Short("0123456789abcdef"), "0123456789"},
		{Count(1, "step") + ", " + Count(0, "step"), "1 step, 0 steps"},
		{List([]string{"a\nb", "c", "d"}, 2), "a b, c and 1 more"},
		{Tokens(950) + " " + Tokens(12345) + " " + Tokens(4.5e6), "950 12.3k 4.5M"},
		{Duration(400 * time.Millisecond), "0.4s"},
		{Duration(59600 * time.Millisecond), "1m"},
		{Duration(185 * time.Second), "3m05s"},
		{Duration(2 * time.Hour), "2h"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
