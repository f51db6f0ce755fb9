// Package queue passes the names of jobs from belay to runners, as Temporal's standalone activities.
package queue

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strings"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"

	"belay/internal/config"
)

// The activities that a runner serves.
const (
	checkActivity = "belay.check"
	pingActivity  = "belay.ping"
	greetActivity = "belay.greet"
)

// pingQueue is served by every runner, even while all its slots are busy.
func pingQueue(s config.Runners) string { return s.Queue + ".ping" }

// ownQueue is served by one runner alone.
func ownQueue(s config.Runners, identity string) string { return s.Queue + "@" + identity }

// dial connects to the server. The SDK's messages go to logger.
func dial(ctx context.Context, s config.Runners, identity string, logger *slog.Logger) (client.Client, error) {
	options, err := clientOptions(s)
	if err != nil {
		return nil, err
	}
	options.Identity, options.Logger = identity, log.NewStructuredLogger(logger)
	ctx, cancel := context.WithTimeout(ctx, s.LostAfter)
	defer cancel()
	c, err := client.DialContext(ctx, options)
	if err == nil {
		return c, nil
	}
	if options.ConnectionOptions.TLS != nil && strings.Contains(err.Error(), "does not look like a TLS handshake") {
		return nil, fmt.Errorf("the server %s has no TLS; on a network that you trust, set runners.plaintext", s.Server)
	}
	return nil, fmt.Errorf("cannot reach the server %s: %w", s.Server, err)
}

// clientOptions uses TLS, unless the settings say not to or the server is on loopback and no certificate is named.
func clientOptions(s config.Runners) (client.Options, error) {
	options := client.Options{HostPort: s.Server, Namespace: s.Namespace, DisableWorkerEnvironmentInfo: true}
	host, _, _ := net.SplitHostPort(s.Server) // An address without a port fails when it is dialled.
	loopback := host == "localhost" || net.ParseIP(host).IsLoopback()
	certificates := s.CA != "" || s.Cert != "" || s.CertKey != ""
	switch {
	case s.Plaintext && certificates:
		return options, errors.New("runners.plaintext turns TLS off, but a certificate is set; unset one of them")
	case s.Plaintext && !loopback && s.APIKeyFile != "":
		return options, errors.New("an API key is never sent to another machine without TLS; unset runners.plaintext")
	case s.Plaintext || loopback && !certificates:
		options.ConnectionOptions.TLSDisabled = true
	default:
		var err error
		if options.ConnectionOptions.TLS, err = tlsConfig(s); err != nil {
			return options, err
		}
	}
	if s.APIKeyFile == "" {
		return options, nil
	}
	// The file is read for each call, so that a runner need not restart for a new key.
	read := func(context.Context) (string, error) {
		data, err := os.ReadFile(s.APIKeyFile)
		if err != nil {
			return "", fmt.Errorf("cannot read runners.api_key_file: %w", err)
		}
		if words := strings.Fields(string(data)); len(words) == 1 {
			return words[0], nil
		}
		return "", fmt.Errorf("%s must hold an API key, and nothing else", s.APIKeyFile)
	}
	options.Credentials = client.NewAPIKeyDynamicCredentials(read)
	_, err := read(context.Background())
	return options, err
}

func tlsConfig(s config.Runners) (*tls.Config, error) {
	c := &tls.Config{MinVersion: tls.VersionTLS12}
	if s.CA != "" {
		data, err := os.ReadFile(s.CA)
		if err != nil {
			return nil, fmt.Errorf("cannot read runners.ca: %w", err)
		}
		if c.RootCAs = x509.NewCertPool(); !c.RootCAs.AppendCertsFromPEM(data) {
			return nil, fmt.Errorf("%s holds no PEM certificate", s.CA)
		}
	}
	if s.Cert != "" || s.CertKey != "" {
		pair, err := tls.LoadX509KeyPair(s.Cert, s.CertKey)
		if err != nil {
			return nil, fmt.Errorf("cannot load runners.cert and runners.cert_key: %w", err)
		}
		c.Certificates = []tls.Certificate{pair}
	}
	return c, nil
}
