package check

import "testing"

func TestAbsentScript(t *testing.T) {
	for command, want := range map[string]string{
		"./test.sh --all":            "test.sh",
		"CI=1 sh ci/test.sh && true": "ci/test.sh",
		"cd testdata && bash a.sh":   "testdata/a.sh",
		"sh announce.sh":             "",
		"cd . && ./announce.sh":      "",
		"make && ./built":            "",
		"./test.sh || true":          "",
		"./test.sh; true":            "",
		"! ./test.sh":                "",
		"sh -c true":                 "",
		`cd "$DIR" && ./test.sh`:     "",
		"sh $SCRIPT":                 "",
		"sh *.sh":                    "",
		"~/bin/test":                 "",
		"/bin/absent":                "",
		"echo 'open":                 "",
	} {
		if got := AbsentScript(command, "."); got != want {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}
