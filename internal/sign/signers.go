package sign

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"belay/internal/problem"
	"belay/internal/text"
)

// Self is the principal of the user's own keys, unless their list gives another.
const Self = "you"

// Signers is a list of trusted keys. The zero value trusts none.
type Signers struct{ allowed []allowed }

type allowed struct {
	principal     string
	key           string
	after, before time.Time
	// inapplicable is set for a line that gives no trust here: one for other namespaces, or a certificate authority.
	inapplicable bool
}

// Principal names the holder of a key that is trusted for belay's signatures now.
func (s Signers) Principal(publicKey string) (string, bool) {
	key, err := parsePublic(publicKey)
	if err != nil {
		return "", false
	}
	want, now := marshal(key), time.Now()
	for _, a := range s.allowed {
		if a.key == want && !a.inapplicable && !now.Before(a.after) && (a.before.IsZero() || !now.After(a.before)) {
			return a.principal, true
		}
	}
	return "", false
}

// signersFile is the path of the user's own list.
func signersFile(configDir string) string { return filepath.Join(configDir, "allowed_signers") }

// Trusted is the user's own list and their own keys: belay's, and the one that
// setting names. A key or list that does not exist is left out.
func Trusted(configDir, setting string) (Signers, error) {
	signers, err := ReadSigners(signersFile(configDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Signers{}, err
	}
	for _, file := range []string{keyFile(configDir), setting} {
		if file == "" {
			continue
		}
		own, err := readKey(file)
		if errors.Is(err, fs.ErrNotExist) {
			own, err = readKey(file + ".pub")
		}
		if err == nil {
			signers.allowed = append(signers.allowed, allowed{principal: Self, key: own.PublicKey()})
		} else if !errors.Is(err, fs.ErrNotExist) {
			return Signers{}, err
		}
	}
	return signers, nil
}

// Trust adds a key to the user's own list, unless that trusts it already.
func Trust(configDir, principal, publicKey string) error {
	key, err := parsePublic(publicKey)
	if err != nil {
		return problem.New(problem.Usage, "%q is not an SSH public key", publicKey)
	}
	list := signersFile(configDir)
	signers, err := ReadSigners(list)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if _, ok := signers.Principal(publicKey); ok {
		return nil
	}
	line := allowedLine(principal, key) + "\n"
	if old, _ := os.ReadFile(list); strings.ContainsRune(string(old), 0) {
		return problem.New(problem.Usage, "%s is saved as UTF-16; save it as UTF-8 and try again", list)
	} else if len(old) > 0 && old[len(old)-1] != '\n' {
		line = "\n" + line
	}
	if err := appendLine(list, line); err != nil {
		return fmt.Errorf("cannot add to the list of signers: %w", err)
	}
	return nil
}

func appendLine(path, line string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(line)
	return errors.Join(err, file.Close())
}

// ReadSigners reads an OpenSSH allowed_signers file. A bare public key counts too, named by its comment.
func ReadSigners(path string) (Signers, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return Signers{}, problem.New(problem.Usage, "cannot read the list of signers: %w", err)
	}
	return ParseSigners(path, data)
}

// ParseSigners is ReadSigners for a file's content. Its errors call the file path.
func ParseSigners(path string, data []byte) (Signers, error) {
	data, err := text.Decode(data)
	if err != nil {
		return Signers{}, problem.New(problem.Usage, "cannot read the list of signers in %s: %w", path, err)
	}
	var signers Signers
	for i, line := range strings.Split(string(data), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		a, err := parseAllowed(line)
		if err != nil {
			return Signers{}, problem.New(problem.Usage, "%s:%d: %w", path, i+1, err)
		}
		signers.allowed = append(signers.allowed, a)
	}
	return signers, nil
}

func parseAllowed(line string) (a allowed, err error) {
	var rest string
	if quoted, ok := strings.CutPrefix(line, `"`); ok {
		a.principal, rest, _ = strings.Cut(quoted, `"`)
	} else {
		a.principal = strings.Fields(line)[0]
		rest = line[len(a.principal):]
	}
	key, _, options, _, err := ssh.ParseAuthorizedKey([]byte(rest))
	if err != nil {
		if key, a.principal, options, _, err = ssh.ParseAuthorizedKey([]byte(line)); err != nil {
			return a, errors.New(`expected a name and an SSH public key, as "belay key" prints`)
		}
		if a.principal == "" {
			a.principal = ssh.FingerprintSHA256(key)
		}
	}
	a.key = marshal(key)
	for _, option := range options {
		name, value, _ := strings.Cut(option, "=")
		switch value = strings.Trim(value, `"`); strings.ToLower(name) {
		case "cert-authority":
			a.inapplicable = true
		case "namespaces":
			a.inapplicable = a.inapplicable || !coversNamespace(value)
		case "valid-after":
			a.after, err = parseTime(value)
		case "valid-before":
			a.before, err = parseTime(value)
		default:
			err = fmt.Errorf("unknown option %q; a name with spaces needs quotes", name)
		}
		if err != nil {
			return a, err
		}
	}
	return a, nil
}

// coversNamespace reads an OpenSSH pattern list, in which a negated match overrides any other.
func coversNamespace(patterns string) (covered bool) {
	for pattern := range strings.SplitSeq(patterns, ",") {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if ok, _ := path.Match(pattern, Namespace); ok && !strings.ContainsAny(pattern, `[\`) {
			if negated {
				return false
			}
			covered = true
		}
	}
	return covered
}

func parseTime(value string) (time.Time, error) {
	zone := time.Local
	digits, utc := strings.CutSuffix(strings.ToUpper(value), "Z")
	if utc {
		zone = time.UTC
	}
	for _, layout := range []string{"20060102", "200601021504", "20060102150405"} {
		if t, err := time.ParseInLocation(layout, digits, zone); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time of the form YYYYMMDD[HHMM[SS]][Z]", value)
}
