package sign

import (
	"bytes"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"belay/internal/problem"
	"belay/internal/text"
)

// keyFile is the path of the key that belay makes for itself.
func keyFile(configDir string) string { return filepath.Join(configDir, "signing_key") }

// Load finds the key to sign with. setting is the path of an SSH private key,
// or of a public or passphrase-protected one that ssh-agent holds. If it is
// empty, the key is belay's own, made at first use.
func Load(configDir, setting string) (*Signer, error) {
	path := setting
	if path == "" {
		path = keyFile(configDir)
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			if err := generate(path); err != nil {
				return nil, problem.New(problem.Broken, "cannot make a signing key: %w", err)
			}
		}
	}
	s, err := readKey(path)
	if err != nil {
		return nil, err
	}
	if s.private == nil {
		// Better to learn now than after the work that is to be signed.
		if err := s.inAgent(func(ssh.Signer) error { return nil }); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// generate links a complete file into place, so that racing processes all end up with the first one's key.
func generate(path string) error {
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return err
	}
	block, err := ssh.MarshalPrivateKey(key, Namespace)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".signing_key-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(pem.Encode(file, block), file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Link(file.Name(), path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// readKey reads a private or public key, and asks no agent.
func readKey(path string) (*Signer, error) {
	data, err := readText(path)
	if err != nil {
		return nil, problem.New(problem.Broken, "cannot read the signing key: %w", err).Then(chooseKey)
	}
	if public, err := parsePublic(data); err == nil {
		return &Signer{public: public, path: path}, nil
	}
	private, err := ssh.ParsePrivateKey([]byte(data))
	if err == nil {
		return &Signer{public: private.PublicKey(), private: private, path: path}, nil
	}
	if locked, ok := errors.AsType[*ssh.PassphraseMissingError](err); ok && locked.PublicKey != nil {
		return &Signer{public: locked.PublicKey, path: path}, nil
	}
	// Older encrypted formats and hardware keys show their public half only in the file beside them.
	if beside, _ := readText(path + ".pub"); beside != "" {
		if public, err := parsePublic(beside); err == nil {
			return &Signer{public: public, path: path}, nil
		}
	}
	return nil, problem.New(problem.Broken, "the signing key %s is not an SSH key that belay can read: %w", path, err).Then(chooseKey)
}

const chooseKey = "belay config set signing_key PATH"

// inAgent connects for each use, because a run may outlast an agent.
func (s *Signer) inAgent(use func(ssh.Signer) error) error {
	missing := func(why string) error {
		return problem.New(problem.Broken, "the signing key %s is a public key or needs a passphrase, so ssh-agent must hold it, but %s", s.path, why).
			Then("ssh-add "+strings.TrimSuffix(s.path, ".pub"), chooseKey)
	}
	conn, err := net.Dial("unix", os.Getenv("SSH_AUTH_SOCK"))
	if err != nil {
		return missing("no agent answers at $SSH_AUTH_SOCK")
	}
	defer conn.Close()
	held, err := agent.NewClient(conn).Signers()
	if err != nil {
		return missing("it could not list its keys: " + err.Error())
	}
	for _, key := range held {
		if bytes.Equal(key.PublicKey().Marshal(), s.public.Marshal()) {
			return use(key)
		}
	}
	return missing("it does not")
}

func readText(path string) (string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	data, err = text.Decode(data)
	return string(data), err
}
