package git_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "belay/internal/git/gittest"
	"belay/internal/proc"
)

func TestCommitSettings(t *testing.T) {
	repo := New(t, `git commit -q --allow-empty -m first`)
	settings := Must(repo.CommitSettings(t.Context()))
	Equal(t, fmt.Sprint(settings), fmt.Sprintf("{false %s map[]}", filepath.Join(repo.CommonDir, "hooks")))
	Sh(t, repo.Root, `git config commit.gpgSign yes; git config core.hooksPath .husky/_`)
	settings = Must(repo.CommitSettings(t.Context()))
	Equal(t, fmt.Sprint(settings), fmt.Sprintf("{true %s map[]}", filepath.Join(repo.Root, ".husky/_")))
}

func TestSigningWithGPG(t *testing.T) {
	if _, err := proc.LookPath("gpg-agent"); err != nil {
		t.Skip("GnuPG is not installed")
	}
	repo := New(t, `git commit -q --allow-empty -m first; git config user.signingkey jo@example.com`)
	home := t.TempDir()
	OK(t, os.Chmod(home, 0o700))
	t.Setenv("GNUPGHOME", home)
	defer Sh(t, home, `gpgconf --kill gpg-agent`)

	_, err := repo.Signing().Commit(t.Context(), "HEAD", "with no key")
	Equal(t, strings.Contains(fmt.Sprint(err), "cannot sign unattended"), true)

	Sh(t, home, `gpg -q --batch --passphrase '' --quick-generate-key jo@example.com ed25519 sign never`)
	signed, plain := Must(repo.Signing().Commit(t.Context(), "HEAD", "signed")), Must(repo.Commit(t.Context(), "HEAD", "plain"))
	Equal(t, Sh(t, repo.Root, `git show -s --format=%G? `+string(signed)+" "+string(plain)), "G\nN")
}
