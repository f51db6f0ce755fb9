package attempt

import (
	"strings"
	"testing"
)

func TestAsSource(t *testing.T) {
	for data, want := range map[string]string{
		"run()\x00\n":                           "run()␀\n",
		"run()" + strings.Repeat("\x00", 9000):  "run()␀",
		"\xff\xfer\x00u\x00n\x00":               "run",
		"r\x00u\x00n\x00":                       "run",
		"\x00r\x00u\x00n":                       "run",
		"\x89PNG\r\n\x1a\n\x00\x00\x00\x01\xff": "",
	} {
		if got, ok := asSource([]byte(data)); ok != (want != "") || ok && got != want {
			t.Errorf("%.30q gave %.30q, %v", data, got, ok)
		}
	}
}

func TestIsMedia(t *testing.T) {
	noise := strings.Repeat("\x00\x01\xff\x02", 50)
	for data, want := range map[string]bool{
		"\x89PNG\r\n\x1a\n" + noise:        true,
		"wOF2" + noise:                     true,
		"\x00\x00\x00\x1cftypavif" + noise: true,
		"\x7fELF" + noise:                  false,
		"PK\x03\x04" + noise:               false,
		"GIF89a = 1; run() // \x00":        false,
		"":                                 false,
	} {
		if got := isMedia([]byte(data)); got != want {
			t.Errorf("%.20q gave %v", data, got)
		}
	}
}
