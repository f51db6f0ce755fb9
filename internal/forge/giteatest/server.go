// Package giteatest runs the real Gitea on loopback for tests and benchmarks.
package giteatest

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"belay/internal/proc"
)

//go:embed app.ini
var settings string

const (
	outputFile  = "output"
	waitTimeout = 2 * time.Minute
	pollEvery   = 100 * time.Millisecond
)

// Server is a running Gitea with no repositories.
type Server struct {
	URL   string // with no final slash
	Admin *User

	stop  context.CancelFunc
	ended chan struct{}
	err   error // how it ended, if that was before Stop
}

// Start runs a server until the test ends. Without Gitea the test is skipped, or fails if CI=true.
func Start(t testing.TB) *Server {
	t.Helper()
	const shortPages = 2 // Pages this short make every client read more than one.
	dir := t.TempDir()
	t.Cleanup(func() {
		if output, _ := os.ReadFile(filepath.Join(dir, outputFile)); t.Failed() {
			t.Logf("Gitea's output:\n%s", output)
		}
	})
	s, err := Launch(installed(t), dir, shortPages)
	check(t, err)
	t.Cleanup(func() { check(t, s.Stop()) })
	return s
}

// Launch runs the program with its data in dir, and with at most pageSize items in each answer.
func Launch(program, dir string, pageSize int) (*Server, error) {
	port, err := freePort()
	if err != nil {
		return nil, err
	}
	config, values := filepath.Join(dir, "app.ini"), strings.NewReplacer("${DIR}", dir, "${PORT}", port, "${PAGE}", strconv.Itoa(pageSize))
	if err := os.WriteFile(config, []byte(values.Replace(settings)), 0o600); err != nil {
		return nil, err
	}
	log, err := os.Create(filepath.Join(dir, outputFile))
	if err != nil {
		return nil, err
	}
	args := []string{program, "web", "--config", config, "--work-path", dir}
	if os.Getuid() == 0 { // Gitea refuses to run as root
		args = append([]string{"unshare", "--user", "--map-user=1000", "--map-group=1000"}, args...)
	}
	ctx, stop := context.WithCancel(context.Background())
	s := &Server{URL: "http://127.0.0.1:" + port, stop: stop, ended: make(chan struct{})}
	go func() {
		defer close(s.ended)
		defer log.Close()
		env := []string{"HOME=" + dir, "USER=gitea", "PATH=" + os.Getenv("PATH")}
		if err := proc.Run(ctx, proc.Cmd{Args: args, Dir: dir, Env: env, Stdout: log, Stderr: log, Guard: true}); ctx.Err() == nil {
			s.err = errors.Join(errors.New("the Gitea server ended early"), err)
		}
	}()
	if err = s.awaitStart(); err == nil {
		s.Admin, err = s.SignUp("site-admin") // the first user administers the server
	}
	if err != nil {
		return nil, cmp.Or(s.Stop(), err)
	}
	return s, nil
}

func (s *Server) awaitStart() error {
	for deadline := time.After(waitTimeout); ; {
		if response, err := http.Get(s.URL + "/api/v1/version"); err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK {
			return nil
		}
		select {
		case <-s.ended:
			return s.err
		case <-deadline:
			return errors.New("gave up waiting for Gitea to start")
		case <-time.After(pollEvery):
		}
	}
}

// Stop ends the server. It fails if that had already ended.
func (s *Server) Stop() error {
	s.stop()
	<-s.ended
	return s.err
}

// Newest gives the newest program that make installed in a directory of tools, or "".
func Newest(tools string) string {
	found, _ := filepath.Glob(filepath.Join(tools, "gitea-*", "bin", "gitea"))
	if len(found) == 0 {
		return ""
	}
	return found[len(found)-1]
}

// installed is $BELAY_TEST_GITEA, or the newest program that make installed.
func installed(t testing.TB) string {
	t.Helper()
	if path := os.Getenv("BELAY_TEST_GITEA"); path != "" {
		return path
	}
	_, source, _, _ := runtime.Caller(0)
	program := Newest(filepath.Join(filepath.Dir(source), "..", "..", "..", ".tools"))
	if program == "" {
		const missing = "Gitea is not installed. Run: make gitea"
		if os.Getenv("CI") == "true" {
			t.Fatal(missing)
		}
		t.Skip(missing)
	}
	return program
}

func freePort() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), listener.Close()
}

// Eventually waits for something that Gitea does in the background, such as looking for conflicts.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(waitTimeout); !done(); time.Sleep(pollEvery) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
