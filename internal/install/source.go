package install

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/mod/semver"

	"belay/internal/problem"
	"belay/internal/text"
)

// ManifestName is the file that lists a release's archives, which lie beside it.
const ManifestName = "release.json"

const (
	maxManifest     = 1 << 20
	maxRedirects    = 10
	manifestTimeout = 30 * time.Second
)

// Manifest describes a release.
type Manifest struct {
	Version  string    `json:"version"`
	Archives []Archive `json:"archives"`
}

// Archive is a release for one platform.
type Archive struct {
	Platform string `json:"platform"` // such as linux/amd64
	File     string `json:"file"`
	SHA256   string `json:"sha256"`
	Size     int64  `json:"size"`
}

// ValidVersion reports whether v is a full semantic version, such as 1.2.0 or 1.2.0-rc.1.
func ValidVersion(v string) bool { return semver.Canonical("v"+v) == "v"+v }

// source is a folder that holds a release, on the web or on disk.
type source struct {
	web *url.URL
	dir string
}

func parseSource(address string) (source, error) {
	if address == "" {
		return source{}, problem.New(problem.Usage, "belay has no built-in release address, and none is set").
			Then("belay config set update_source ADDRESS")
	}
	if !strings.Contains(address, "://") {
		return source{dir: filepath.Clean(strings.TrimSuffix(address, ManifestName))}, nil
	}
	u, err := url.Parse(strings.TrimSuffix(address, ManifestName))
	if err != nil || !isSafe(u) {
		return source{}, problem.New(problem.Usage,
			"the update source must be an https address or a folder; plain http is only for this machine's loopback").
			Then("belay config set update_source ADDRESS")
	}
	return source{web: u}, nil
}

func isSafe(u *url.URL) bool {
	ip, _ := netip.ParseAddr(u.Hostname()) // a name gives the zero address
	return u.Scheme == "https" || u.Scheme == "http" && (u.Hostname() == "localhost" || ip.IsLoopback())
}

func checkRedirect(next *http.Request, earlier []*http.Request) error {
	if len(earlier) >= maxRedirects {
		return errors.New("too many redirects")
	}
	if !isSafe(next.URL) || next.URL.Scheme == "http" && earlier[0].URL.Scheme == "https" {
		return errors.New("the server redirects to an address that is not https")
	}
	return nil
}

// fetch copies up to most bytes of a file of the release, and refuses one that has more.
func (s source) fetch(ctx context.Context, name string, to io.Writer, most int64) (int64, error) {
	body, err := s.open(ctx, name)
	if err != nil {
		return 0, fmt.Errorf("cannot fetch %s: %w", name, err)
	}
	defer body.Close()
	n, err := io.Copy(to, io.LimitReader(body, most+1))
	switch {
	case err != nil:
		return n, fmt.Errorf("the download of %s was cut short: %w", name, err)
	case n > most:
		return n, fmt.Errorf("%s is larger than the %d bytes allowed for it", name, most)
	}
	return n, nil
}

func (s source) open(ctx context.Context, name string) (io.ReadCloser, error) {
	if s.web == nil {
		return os.Open(filepath.Join(s.dir, name))
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.web.JoinPath(name).String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept-Encoding", "identity") // the checksum is of the bytes as stored
	response, err := (&http.Client{CheckRedirect: checkRedirect}).Do(request)
	if e, ok := errors.AsType[*url.Error](err); ok {
		return nil, e.Err // without the address, which may hold a token
	}
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		_ = response.Body.Close() // unread
		return nil, fmt.Errorf("%s answered %d %s", s.web.Host, response.StatusCode, http.StatusText(response.StatusCode))
	}
	return response.Body, nil
}

// latest gives the source's version, and its archive for a platform.
func (s source) latest(ctx context.Context, platform string) (string, Archive, error) {
	ctx, cancel := context.WithTimeout(ctx, manifestTimeout)
	defer cancel()
	var data strings.Builder
	if _, err := s.fetch(ctx, ManifestName, &data, maxManifest); err != nil {
		return "", Archive{}, err
	}
	var m Manifest
	if err := json.Unmarshal([]byte(data.String()), &m); err != nil {
		return "", Archive{}, fmt.Errorf("%s is not a release manifest: %w", ManifestName, err)
	}
	if !ValidVersion(m.Version) {
		return "", Archive{}, fmt.Errorf("%s gives the version %q, which is not of the form 1.2.3", ManifestName, text.Clip(m.Version, 40))
	}
	for _, a := range m.Archives {
		if a.Platform != platform {
			continue
		}
		if !filepath.IsLocal(a.File) || path.Base(a.File) != a.File || text.Line(a.File) != a.File || strings.Contains(a.File, "%") {
			return "", Archive{}, fmt.Errorf("%s names the archive %q, which is not a file beside it", ManifestName, text.Clip(a.File, 80))
		}
		return m.Version, a, nil
	}
	return "", Archive{}, fmt.Errorf("release %s has no archive for %s", m.Version, platform)
}
