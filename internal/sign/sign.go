// Package sign makes and checks SSH signatures that ssh-keygen -Y verify
// accepts, and keeps the list of signers that the user trusts.
package sign

import (
	"bytes"
	"strings"
	"unicode"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"

	"belay/internal/problem"
)

// Namespace keeps belay's signatures from counting for any other purpose.
const Namespace = "belay"

// Signer signs with one key. It is safe for concurrent use.
type Signer struct {
	public  ssh.PublicKey
	private ssh.Signer // nil when ssh-agent holds it
	path    string
}

// Sign gives an armored signature of msg.
func (s *Signer) Sign(msg []byte) (armored string, err error) {
	with := func(key ssh.Signer) error {
		signature, err := sshsig.Sign(bytes.NewReader(msg), key, sshsig.HashSHA512, Namespace)
		if err != nil {
			return problem.New(problem.Broken, "cannot sign with the key %s: %w", s.path, err)
		}
		armored = string(sshsig.Armor(signature))
		return nil
	}
	if s.private == nil {
		err = s.inAgent(with)
	} else {
		err = with(s.private)
	}
	return armored, err
}

// PublicKey is the key in authorized_keys form, with no comment.
func (s *Signer) PublicKey() string { return marshal(s.public) }

// AllowedLine is the line of an allowed_signers file that trusts this key as principal.
func (s *Signer) AllowedLine(principal string) string { return allowedLine(principal, s.public) }

// Verify checks a signature of msg and names the key that made it. Whether to trust that key is for Signers to say.
func Verify(msg []byte, armored string) (publicKey string, err error) {
	signature, err := sshsig.Unarmor([]byte(armored))
	if err != nil {
		return "", problem.New(problem.Integrity, "the signature is malformed: %w", err)
	}
	if err := sshsig.Verify(bytes.NewReader(msg), signature, signature.PublicKey, signature.HashAlgorithm, Namespace); err != nil {
		return "", problem.New(problem.Integrity, "the signature does not match what was signed: %w", err)
	}
	return marshal(signature.PublicKey), nil
}

// Fingerprint is the key's SHA256:… form, as ssh-keygen -l prints it, or "" if it is no key.
func Fingerprint(publicKey string) string {
	key, err := parsePublic(publicKey)
	if err != nil {
		return ""
	}
	return ssh.FingerprintSHA256(key)
}

func parsePublic(line string) (ssh.PublicKey, error) {
	key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(line))
	return key, err
}

func marshal(key ssh.PublicKey) string {
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key)))
}

// allowedLine writes a line of allowed_signers. Characters that would end the principal, or make it a pattern, become dashes.
func allowedLine(principal string, key ssh.PublicKey) string {
	principal = strings.Join(strings.FieldsFunc(principal, func(r rune) bool {
		return unicode.IsSpace(r) || !unicode.IsPrint(r) || strings.ContainsRune(`"#,*?!`, r)
	}), "-")
	if principal == "" {
		principal = Namespace
	}
	return principal + ` namespaces="` + Namespace + `" ` + marshal(key)
}
