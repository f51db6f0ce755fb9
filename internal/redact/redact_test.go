package redact

import (
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Made-up credentials are put together here, so that no scanner takes this file for a leak.
const (
	random = "q7Zk2" + "Lm9Xw4Rt8Bv1Nc6Hj3Pd5Fg0Sy7Ua2E"
	token  = "ghp" + "_" + random
	pemKey = pemBegin + "RSA PRIVATE KEY-----\n" + random + random + "\nAb==\n" + pemEnd + "RSA PRIVATE KEY-----\n"
)

func newRedactor(t testing.TB) *Redactor {
	env := filepath.Join(t.TempDir(), ".env")
	content := "\ufeffexport DB_PASS='p@ss \"word\" #1'\r\nPORT=3000\r\nNODE_ENV=production\r\nPOSTGRES_PASSWORD=postgres\r\n" +
		"API_SECRET=swordfish # old\r\nSALT=9f8e7d6c5b4a39281706f5e4\r\nSORT_KEY=created_at\r\n  \"client_secret\": \"from-json\",\r\n"
	if err := os.WriteFile(env, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return New([]string{
		"MY_TOKEN=abcdef123456", "OTHER_TOKEN=123456ghijkl", "SSH_AUTH_SOCK=/run/agent.sock", "USE_TOKEN=true",
		"DATABASE_URL=postgres://app:s3cr%21t@db/app", "LINES_SECRET=first-line\nsecond-line", "EDITOR=emacsclient",
	}, "/home/ann/", env, env+".absent")
}

var masked = map[string]string{
	"got abcdef123456ghijkl.":                      "got [redacted].",
	"s3cr!t, second-line, swordfish, from-json":    "[redacted], [redacted], [redacted], [redacted]",
	`p@ss "word" #1 "p@ss \"word\" #1"`:            `[redacted] "[redacted]"`,
	"?p=p%40ss+%22word%22+%231":                    "?p=[redacted]",
	"salt 9f8e7d6c5b4a39281706f5e4":                "salt [redacted]",
	"/home/ann/a.go:1 -I/home/ann /home/ann.":      "~/a.go:1 -I~ ~.",
	"\x1b[31m" + token + "\x1b[0m \\n" + token:     "\x1b[31m[redacted]\x1b[0m \\n[redacted]",
	"id AKIA" + "QWERTYUIOPASDFGH,":                "id [redacted],",
	"redis://:hunter2@cache https://me:a@b@host/x": "redis://:[redacted]@cache https://me:[redacted]@host/x",
	"Authorization: Basic dXNlcjpwYXNz":            "Authorization: Basic [redacted]",
	`{"accessToken": "` + random + `=="}`:          `{"accessToken": "[redacted]"}`,
	"SMTP_PASSWORD=hunter222 next":                 "SMTP_PASSWORD=[redacted] next",
	"jwt eyJhbGciOiJIUzI1NiJ9.eyJhIjoxfQ.c2ln end": "jwt [redacted] end",
	pemKey: pemBegin + "RSA PRIVATE KEY-----\n[redacted]\n" + pemEnd + "RSA PRIVATE KEY-----\n",
}

var harmless = []string{
	"production postgres 3000 true emacsclient created_at /run/agent.sock",
	"/home/anna /home/ann.old/x",
	"commit 3f2a9c1b7d4e8f60a5b2c9d1e7f3a8b4c6d0e2f1 key: 3f2a9c1b7d4e8f60a5b2",
	"token := base64.StdEncoding.EncodeToString(b); password = sha256Digest",
	"token = oauth2.StaticTokenSource, secret: config.Auth0ClientSecret",
	"task-runner-for-the-whole-project sk-learn-is-a-library-for-python npm_config_registry_of_the_whole_big_project",
	"ssh://git@host/repo https://host/@scope/pkg postgres://app:${PASSWORD}@db",
	"token_test.go:123456789: Basic authentication failed",
	`const header = "` + pemBegin + `PRIVATE KEY-----"`,
}

func TestString(t *testing.T) {
	r := newRedactor(t)
	for in, want := range masked {
		if got := r.String(in); got != want || r.String(got) != got {
			t.Errorf("%q: got %q, then %q", in, got, r.String(got))
		}
	}
	for _, in := range harmless {
		if got := r.String(in); got != in {
			t.Errorf("%q: got %q", in, got)
		}
	}
	if got := New(nil, "/root").String("/root/a /var/root /rooted"); got != "~/a /var/root /rooted" {
		t.Errorf("got %q", got)
	}
}

func TestNilPassesTextThrough(t *testing.T) {
	var r *Redactor
	var out strings.Builder
	w := r.Writer(&out)
	if _, err := io.WriteString(w, token); err != nil || w.Close() != nil || out.String() != token || r.String(token) != token || r.Added(nil) != nil {
		t.Errorf("got %q, %v", &out, err)
	}
}

func TestWriterAgreesWithStringWhereverWritesEnd(t *testing.T) {
	r := newRedactor(t)
	parts := slices.Clone(harmless)
	for in := range masked {
		parts = append(parts, in)
	}
	slices.Sort(parts)
	rng := rand.New(rand.NewPCG(1, 2))
	for round := range 12 {
		separator, usable := "\n", parts
		if round%2 == 0 { // one endless line
			separator, usable = " ", slices.DeleteFunc(slices.Clone(parts), func(s string) bool { return s == pemKey })
		}
		var in, out strings.Builder
		for in.Len() < 5*batch {
			in.WriteString(usable[rng.IntN(len(usable))] + separator)
		}
		w := r.Writer(&out)
		for rest := in.String(); rest != ""; {
			n := min(len(rest), 1+rng.IntN(16<<(round/2*3)))
			_, _ = io.WriteString(w, rest[:n])
			rest = rest[n:]
		}
		if w.Close() != nil || out.String() != r.String(in.String()) {
			t.Errorf("round %d differs", round)
		}
	}
}

func TestAdded(t *testing.T) {
	file := func(name, lines string) string {
		return "diff --git a/x b/x\n--- a/x\n+++ " + name + "\n@@ -1 +1 @@\n" + lines + "\n"
	}
	added := func(lines string) string { return "+" + strings.ReplaceAll(lines, "\n", "\n+") }
	diff := file("b/with space.go\t", `+const password = "swordfish"`) +
		file(`"b/cl\303\251.pem"`, added(pemKey)) +
		file("b/notes", "+++ b/other\n+"+token) +
		file("b/settings.py", `+API_KEY = "`+random+`"`) +
		file("b/code.go", added(strings.Join(harmless, "\n"))) +
		file("b/samples", "+AKIA"+"IOSFODNN7EXAMPLE postgres://user:pass@db\n+password = \"hunter222\"\n+/home/ann") +
		file("/dev/null", "-abcdef123456") +
		file("b/moved", "+abcdef123456")
	want := []string{"with space.go", "clé.pem", "notes", "settings.py"}
	if got := newRedactor(t).Added([]byte(diff)); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestCredential(t *testing.T) {
	for pair, want := range map[string]bool{
		"OPENAI_API_KEY=x": true, "PGPASSWORD=x": true, "MYSQL_PWD=x": true, "npm_config__authToken=x": true, "PROXY=http://a:b@host": true,
		"PWD=/x": false, "OLDPWD=/x": false, "PATH=/bin": false, "KEYBOARD=us": false, "AUTHOR=x": false, "REMOTE=ssh://git@host": false,
	} {
		if name, value, _ := strings.Cut(pair, "="); Credential(name, value) != want {
			t.Errorf("%s: want %v", pair, want)
		}
	}
}

func BenchmarkWriter(b *testing.B) {
	for name, unit := range map[string]string{
		"tests":  "=== RUN   TestServe/handles_a_request\n    server_test.go:42: GET http://localhost:8080/api status=200\n",
		"colons": ":", "urls": "://", "prefixes": "--sk-", "jwts": "eyJ.", "keys": pemBegin + "PRIVATE KEY-----\n", "assignments": "token=a1a1a1a1 ",
	} {
		b.Run(name, func(b *testing.B) {
			w := newRedactor(b).Writer(io.Discard)
			chunk := []byte(strings.Repeat(unit, 32<<10/len(unit)))
			b.SetBytes(int64(len(chunk)))
			for b.Loop() {
				_, _ = w.Write(chunk)
			}
		})
	}
}
