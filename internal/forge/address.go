package forge

import (
	"net"
	"net/url"
	"slices"
	"strings"
)

// address is a remote's URL without its login.
type address struct {
	scheme   string // http, https or ssh
	hostname string // in lower case
	port     string // "" for the scheme's usual port
	path     string // with no slash at either end, and no .git
}

// parseAddress reads a URL or git's short form, [user@]host:path. It refuses a local path.
func parseAddress(raw string) (address, bool) {
	if !strings.Contains(raw, "://") {
		end := strings.Index(raw, "]:") + 1 // an IPv6 address holds colons
		if end == 0 {
			end = strings.IndexByte(raw, ':')
		}
		// One letter before the colon is a drive on Windows.
		if end < 2 || strings.ContainsAny(raw[:end], `/\`) {
			return address{}, false
		}
		raw = "ssh://" + raw[:end] + "/" + raw[end+1:]
	}
	u, err := url.Parse(raw)
	if err != nil || u.Hostname() == "" || strings.HasPrefix(u.Host, "-") {
		return address{}, false
	}
	a := address{
		scheme:   strings.TrimSuffix(strings.TrimPrefix(u.Scheme, "git+"), "+git"),
		hostname: strings.ToLower(u.Hostname()),
		port:     u.Port(),
		path:     strings.TrimSuffix(strings.Trim(u.Path, "/"), ".git"),
	}
	usual, known := map[string]string{"http": "80", "https": "443", "ssh": "22"}[a.scheme]
	if a.port == usual {
		a.port = ""
	}
	return a, known && (a.path == "" || !slices.ContainsFunc(strings.Split(a.path, "/"), isBadSegment))
}

// isBadSegment refuses what could change the meaning of an API's URL.
func isBadSegment(segment string) bool {
	return segment == "" || segment == "." || segment == ".." || strings.ContainsFunc(segment, func(r rune) bool {
		return r <= ' ' || r >= 0x7f || strings.ContainsRune("?#%\\<>\"'`$;&|@()", r)
	})
}

// parseServer reads a setting that names a server, with or without a scheme.
func parseServer(setting string) (address, bool) {
	if !strings.Contains(setting, "://") {
		setting = "https://" + setting
	}
	a, ok := parseAddress(setting)
	return a, ok && a.scheme != "ssh"
}

// host is the hostname with the port, if that is not the usual one.
func (a address) host() string {
	return strings.TrimSuffix(net.JoinHostPort(a.hostname, a.port), ":")
}

func (a address) String() string {
	return strings.TrimSuffix(a.scheme+"://"+a.host()+"/"+a.path, "/")
}

// below gives the rest of path after the server's own sub-path.
func (a address) below(path string) (string, bool) {
	if a.path == "" {
		return path, true
	}
	return strings.CutPrefix(path, a.path+"/")
}
