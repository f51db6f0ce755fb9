package redact

import (
	"os"
	"path/filepath"
	"testing"
)

func TestIsEnvFile(t *testing.T) {
	for file, want := range map[string]bool{
		".env": true, "web/.env.production.local": true, "prod.env": true, ".envrc": true,
		".env.example": false, ".env.local.sample": false, "example.env": false, "env.go": false, ".environment": false,
	} {
		if IsEnvFile(file) != want {
			t.Errorf("%s: want %v", file, want)
		}
	}
}

func TestACopiedEnvFile(t *testing.T) {
	file := filepath.Join(t.TempDir(), ".env")
	content := "A=correct horse battery\nB=hunter22\n# OLD=retired-value-1\n# Note: copy this before you start\nC=in-the-example-1\n" +
		"APP_NAME=my-application\nSITE=https://example.test/app\nBIND=127.0.0.1:8080\nLIMIT=10000000\nDEBUG=verbose\n"
	if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	r := Sources{Copied: []string{file}, Examples: [][]byte{nil, []byte("C=in-the-example-1")}}.Redactor()
	const plain = "copy this before you start in-the-example-1 my-application https://example.test/app 127.0.0.1:8080 10000000 verbose"
	if got := r.String("correct horse battery, hunter22, retired-value-1, " + plain); got != "[redacted], [redacted], [redacted], "+plain {
		t.Errorf("got %q", got)
	}
}

func TestAPromptKeepsPathsAndCode(t *testing.T) {
	const code = ` /home/ann/a.go password = "test1234"`
	if got := newRedactor(t).Prompt("s3cr!t swordfish " + token + code); got != "[redacted] [redacted] [redacted]"+code {
		t.Errorf("got %q", got)
	}
}
