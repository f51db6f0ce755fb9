//go:build linux

package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"belay/internal/git/gittest"
)

// The development server has no TLS, so a proxy in front of it asks for a certificate and an API key.
func TestTLSAndAPIKeys(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.play(workers)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: l.server})
	transport := &http.Transport{Protocols: new(http.Protocols)}
	transport.Protocols.SetUnencryptedHTTP2(true)
	proxy.Transport, proxy.ErrorLog = transport, log.New(io.Discard, "", 0)
	front := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer the-key" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	front.EnableHTTP2, front.TLS, front.Config.ErrorLog = true, &tls.Config{ClientAuth: tls.RequireAnyClientCert}, proxy.ErrorLog
	front.StartTLS()
	t.Cleanup(front.Close)

	file := func(name, content string) string {
		l.write(filepath.Join(l.dir, name), content)
		return filepath.Join(l.dir, name)
	}
	cert := file("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw})))
	key := gittest.Must(x509.MarshalPKCS8PrivateKey(front.TLS.Certificates[0].PrivateKey))
	pair := fmt.Sprintf("cert = %q\ncert_key = %q\n", cert, file("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))))
	ca, apiKey := fmt.Sprintf("ca = %q\n", cert), fmt.Sprintf("api_key_file = %q\n", file("api-key", "the-key\n"))
	address := front.Listener.Addr().String()

	for _, c := range []struct{ server, settings, want string }{
		{address, pair + apiKey, "unknown\\s+authority"},
		{address, ca + pair + fmt.Sprintf("api_key_file = %q\n", file("old-key", "another")), "Unauthorized"},
		{l.server, "", "has no TLS"},
		{l.server, "plaintext = true\n" + apiKey, "never sent"},
	} {
		l.user.configure(c.server, c.settings)
		l.expect(l.belay("doctor"), 1, c.want)
	}

	m := l.newMachine("r1")
	m.configure(address, ca+pair+apiKey)
	l.user.configure(address, ca+pair+apiKey+"enabled = true")
	l.trust(strings.TrimSpace(l.expect(m.start("belay-runner", "key"), 0)))
	m.start("belay-runner", "serve", "--name", "r1")
	l.expect(l.belay("run", "Write it", "--scope", "*.txt", "--check", "test -e change.txt", "--yes"), 0)
	l.expect(l.belay("receipt"), 0, "on runner r1")
}
