package config

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"regexp"
	"strings"
	"time"

	"belay/internal/problem"
)

// Runners says how checks reach other machines. A runner reads the same table.
type Runners struct {
	Enabled   bool     `toml:"enabled" json:"enabled,omitempty"` // use them without --runners
	Server    string   `toml:"server" json:"server,omitempty"`   // Temporal's host:port
	Namespace string   `toml:"namespace" json:"namespace,omitempty"`
	Queue     string   `toml:"queue" json:"queue,omitempty"`
	Remote    string   `toml:"remote" json:"remote,omitempty"` // the git repository through which commits and logs travel
	Keys      []string `toml:"keys" json:"keys,omitempty"`     // fingerprints of the runners whose results count

	Plaintext  bool   `toml:"plaintext" json:"plaintext,omitempty"` // reach a server that is not on loopback without TLS
	CA         string `toml:"ca" json:"ca,omitempty"`
	Cert       string `toml:"cert" json:"cert,omitempty"`
	CertKey    string `toml:"cert_key" json:"cert_key,omitempty"`
	APIKeyFile string `toml:"api_key_file" json:"api_key_file,omitempty"`

	LostAfter time.Duration `toml:"lost_after" json:"lost_after,omitempty"` // how long a runner or the server may be silent
}

// WithDefaults fills in what was not set.
func (r Runners) WithDefaults() Runners {
	r.Namespace, r.Queue, r.LostAfter = cmp.Or(r.Namespace, "default"), cmp.Or(r.Queue, "belay"), cmp.Or(r.LostAfter, 20*time.Second)
	return r
}

// RequireAddresses names the setting that belay and a runner both need, if one is missing.
func (r Runners) RequireAddresses() error {
	switch {
	case r.Server == "":
		return problem.New(problem.Usage, "runners need a Temporal server, and runners.server is not set").Then("belay config set runners.server HOST:PORT")
	case r.Remote == "":
		return problem.New(problem.Usage, "runners need a git remote, and runners.remote is not set").Then("belay config set runners.remote URL")
	}
	return nil
}

// Secrets lists the files that no sandboxed command may read.
func (r Runners) Secrets() (files []string) {
	for _, file := range []string{r.CertKey, r.APIKeyFile} {
		if file != "" {
			files = append(files, file)
		}
	}
	return files
}

func (r *Runners) keys() []key {
	return []key{
		{userOnly: true, name: "runners.enabled", flag: &r.Enabled},
		{userOnly: true, name: "runners.server", text: &r.Server, clean: hostAndPort},
		{userOnly: true, name: "runners.namespace", text: &r.Namespace},
		{userOnly: true, name: "runners.queue", text: &r.Queue},
		{userOnly: true, name: "runners.remote", text: &r.Remote, clean: gitAddress},
		{userOnly: true, name: "runners.keys", list: &r.Keys, clean: fingerprint, adds: true},
		{userOnly: true, name: "runners.plaintext", flag: &r.Plaintext},
		{userOnly: true, name: "runners.ca", text: &r.CA, clean: fullPath},
		{userOnly: true, name: "runners.cert", text: &r.Cert, clean: fullPath},
		{userOnly: true, name: "runners.cert_key", text: &r.CertKey, clean: fullPath},
		{userOnly: true, name: "runners.api_key_file", text: &r.APIKeyFile, clean: fullPath},
		{userOnly: true, name: "runners.lost_after", duration: &r.LostAfter},
	}
}

func hostAndPort(s string) (string, error) {
	if host, port, err := net.SplitHostPort(s); err == nil && host != "" && !strings.Contains(host, "/") {
		if _, err := ParsePort(port); err == nil {
			return s, nil
		}
	}
	return "", errors.New("is not a host and a port, as in temporal.example.com:7233")
}

// gitAddress accepts a URL, SSH's host:path, or a full path. The address is journaled, so it may hold no login.
func gitAddress(s string) (string, error) {
	if strings.Contains(s, "://") {
		u, err := url.Parse(s)
		if err != nil {
			return "", errors.New("is not a URL")
		}
		if _, hasPassword := u.User.Password(); hasPassword || u.User != nil && u.Scheme != "ssh" {
			return "", errors.New("holds a login; leave that to a git credential helper")
		}
		return s, nil
	}
	if host, _, found := strings.Cut(s, ":"); found && len(host) > 1 && host[0] != '-' && !strings.Contains(host, "/") {
		return s, nil
	}
	return fullPath(s)
}

func fingerprint(s string) (string, error) {
	if ok, _ := regexp.MatchString(`^SHA256:[A-Za-z0-9+/]{43}$`, s); !ok {
		return "", errors.New("is not a key's fingerprint; belay-runner key prints it")
	}
	return s, nil
}
