package notify

import (
	"context"
	"errors"
	"strings"
	"testing"
)

func TestOnlyADesktopIsNotified(t *testing.T) {
	for _, c := range []struct {
		system, set string
		want        bool
	}{
		{"linux", "", false},
		{"linux", "DBUS_SESSION_BUS_ADDRESS SSH_CONNECTION", false},
		{"linux", "DISPLAY", true},
		{"linux", "WAYLAND_DISPLAY", true},
		{"linux", "DISPLAY CI", false},
		{"darwin", "", true},
		{"darwin", "SSH_CONNECTION", false},
	} {
		env := func(name string) string {
			if strings.Contains(" "+c.set+" ", " "+name+" ") {
				return "set"
			}
			return ""
		}
		if got := hasDesktop(c.system, env); got != c.want {
			t.Errorf("%s with %q: got %t", c.system, c.set, got)
		}
	}
}

func TestABodyIsNotMarkup(t *testing.T) {
	if got, want := plainBody("linux", `<a href="x">&\074`), `&lt;a href="x"&gt;&amp;&#92;074`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestACommandThatHangsIsEnded(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), CommandTimeout/100)
	defer cancel()
	err := Command(ctx, []string{"sleep", "600"}, t.TempDir(), make([]byte, 1<<20))
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}
