package sign

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"belay/internal/problem"
)

const message = "what was gated\n"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func write(t *testing.T, path, content string) string {
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func keygen(args ...string) (string, error) {
	cmd := exec.Command("ssh-keygen", args...)
	cmd.Stdin = strings.NewReader(message)
	out, err := cmd.Output()
	return string(out), err
}

func newKey(t *testing.T, kind, passphrase string) string {
	path := filepath.Join(t.TempDir(), "id")
	args := []string{"-q", "-t", kind, "-N", passphrase, "-a", "1", "-f", path}
	if kind == "rsa" {
		args = append(args, "-b", "2048")
	}
	must(keygen(args...))
	return path
}

func stockAccepts(t *testing.T, s *Signer, signers, principal string) bool {
	dir := t.TempDir()
	_, err := keygen("-Y", "verify", "-n", "belay", "-I", principal,
		"-f", write(t, filepath.Join(dir, "signers"), signers+"\n"),
		"-s", write(t, filepath.Join(dir, "sig"), must(s.Sign([]byte(message)))))
	return err == nil
}

func TestSignaturesAgreeWithStockSSH(t *testing.T) {
	config := t.TempDir()
	for _, setting := range []string{"", newKey(t, "ed25519", ""), newKey(t, "ecdsa", ""), newKey(t, "rsa", "")} {
		s := must(Load(config, setting))
		if !stockAccepts(t, s, s.AllowedLine("A Name,*\n#x"), "A-Name-x") {
			t.Errorf("ssh-keygen refuses a signature by %s", s.PublicKey())
		}
		if listed := must(keygen("-l", "-f", s.path)); !strings.Contains(listed, " "+Fingerprint(s.PublicKey())+" ") {
			t.Errorf("ssh-keygen lists %s, not %s", listed, Fingerprint(s.PublicKey()))
		}
		theirs := must(keygen("-Y", "sign", "-n", "belay", "-f", s.path))
		if key := must(Verify([]byte(message), strings.ReplaceAll(theirs, "\n", "\r\n"))); key != s.PublicKey() {
			t.Errorf("signed by %s", key)
		}
		for _, bad := range [][2]string{{message + " ", theirs}, {message, theirs[:80]}, {message, must(keygen("-Y", "sign", "-n", "git", "-f", s.path))}} {
			if _, err := Verify([]byte(bad[0]), bad[1]); problem.KindOf(err) != problem.Integrity {
				t.Errorf("Verify(%q) gave %v", bad, err)
			}
		}
	}
}

func TestFirstUsesAgreeOnOnePrivateKey(t *testing.T) {
	config := filepath.Join(t.TempDir(), "belay")
	var keys [8]string
	var all sync.WaitGroup
	for i := range keys {
		all.Go(func() { keys[i] = must(Load(config, "")).PublicKey() })
	}
	all.Wait()
	for _, key := range keys {
		if key != keys[0] {
			t.Errorf("both %s and %s were used", key, keys[0])
		}
	}
	if left, mode := must(os.ReadDir(config)), must(os.Stat(keyFile(config))).Mode(); len(left) != 1 || mode != 0o600 {
		t.Errorf("left %v, with mode %v", left, mode)
	}
}

func TestKeysInAnAgent(t *testing.T) {
	dir := must(os.MkdirTemp("", "agent")) // a socket's path is short
	defer os.RemoveAll(dir)
	t.Setenv("SSH_AUTH_SOCK", filepath.Join(dir, "socket"))
	locked := []string{newKey(t, "ed25519", "secret"), newKey(t, "rsa", "secret")}
	refused := func(want string) {
		t.Helper()
		if _, err := Load(dir, locked[0]); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "ssh-add "+locked[0]) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	refused("no agent answers")
	trusted := must(Trusted(dir, locked[0]))
	if _, ok := trusted.Principal(string(must(os.ReadFile(locked[0] + ".pub")))); !ok {
		t.Error("one's own key is not trusted without the agent")
	}

	keyring, listener := agent.NewKeyring(), must(net.Listen("unix", os.Getenv("SSH_AUTH_SOCK")))
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = agent.ServeAgent(keyring, conn) // ends when the client hangs up
			conn.Close()
		}
	}()
	refused("it does not")
	for _, path := range locked {
		key := must(ssh.ParseRawPrivateKeyWithPassphrase(must(os.ReadFile(path)), []byte("secret")))
		if err := keyring.Add(agent.AddedKey{PrivateKey: key}); err != nil {
			t.Fatal(err)
		}
		for _, setting := range []string{path, path + ".pub"} {
			if s := must(Load(dir, setting)); !stockAccepts(t, s, s.AllowedLine("me"), "me") {
				t.Errorf("ssh-keygen refuses the agent's signature for %s", setting)
			}
		}
	}
}

func TestSignersAgreeWithStockSSH(t *testing.T) {
	s := must(Load(t.TempDir(), ""))
	for start, want := range map[string]bool{
		`me`:                                   true,
		`"me"`:                                 true,
		"  me\t":                               true,
		`me NAMESPACES="git,bel*"`:             true,
		`me namespaces="git"`:                  false,
		`me namespaces="*,!belay"`:             false,
		`me cert-authority`:                    false,
		`me valid-before="20010101"`:           false,
		`me valid-after="209901011200Z"`:       false,
		`me valid-after="20010101000000"`:      true,
		`me valid-before="20990101Z"`:          true,
		`# me`:                                 false,
		`me namespaces="b?lay",cert-authority`: false,
	} {
		line := start + " " + s.PublicKey() + " a comment"
		list := write(t, filepath.Join(t.TempDir(), "signers"), "\ufeff# trusted\r\n\r\n"+line+"\r\n")
		name, got := must(ReadSigners(list)).Principal(s.PublicKey())
		if stock := stockAccepts(t, s, line, "me"); got != want || stock != want || got && name != "me" {
			t.Errorf("%s: belay says %q %v, and ssh-keygen %v", start, name, got, stock)
		}
	}
	for _, line := range []string{"me", "me ssh-ed25519 AAAA", `me valid-before="soon" ` + s.PublicKey(), "me colour " + s.PublicKey()} {
		list := write(t, filepath.Join(t.TempDir(), "signers"), "\n"+line)
		if _, err := ReadSigners(list); problem.KindOf(err) != problem.Usage || !strings.HasPrefix(err.Error(), list+":2: ") {
			t.Errorf("%s: got %v", line, err)
		}
	}
}

func TestTrust(t *testing.T) {
	config := filepath.Join(t.TempDir(), "belay")
	other, bare := must(Load(t.TempDir(), "")).PublicKey(), must(Load(t.TempDir(), "")).PublicKey()
	if _, ok := must(Trusted(config, "")).Principal(other); ok {
		t.Error("a stranger is trusted")
	}
	if _, err := os.Stat(config); err == nil {
		t.Error("Trusted created the directory")
	}
	own := must(Load(config, "")).PublicKey()
	write(t, signersFile(config), bare+" laptop")
	for range 2 {
		if err := Trust(config, "ci", other); err != nil {
			t.Fatal(err)
		}
	}
	for key, want := range map[string]string{own: Self, other: "ci", bare: "laptop"} {
		if got, _ := must(Trusted(config, "")).Principal(key); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if list := string(must(os.ReadFile(signersFile(config)))); strings.Count(list, "\n") != 2 {
		t.Errorf("the list is:\n%s", list)
	}
}
