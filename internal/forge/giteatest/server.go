// Package giteatest runs the real Gitea on loopback for tests.
package giteatest

import (
	"context"
	_ "embed"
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

// Server is a running Gitea with no repositories.
type Server struct {
	URL   string // with no final slash
	Admin *User
}

// Start runs a server until the test ends. Without Gitea the test is skipped, or fails if CI=true.
func Start(t testing.TB) *Server {
	t.Helper()
	program, dir, port := installed(t), t.TempDir(), freePort(t)
	config := filepath.Join(dir, "app.ini")
	check(t, os.WriteFile(config, []byte(strings.NewReplacer("${DIR}", dir, "${PORT}", port).Replace(settings)), 0o600))
	log, err := os.Create(filepath.Join(dir, "output"))
	check(t, err)
	args := []string{program, "web", "--config", config, "--work-path", dir}
	if os.Getuid() == 0 { // Gitea refuses to run as root
		args = append([]string{"unshare", "--user", "--map-user=1000", "--map-group=1000"}, args...)
	}
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		env := []string{"HOME=" + dir, "USER=gitea", "PATH=" + os.Getenv("PATH")}
		if err := proc.Run(ctx, proc.Cmd{Args: args, Dir: dir, Env: env, Stdout: log, Stderr: log, Guard: true}); ctx.Err() == nil {
			t.Errorf("Gitea ended early: %v", err)
		}
	}()
	t.Cleanup(func() {
		stop()
		<-ended
		log.Close()
		if output, _ := os.ReadFile(log.Name()); t.Failed() {
			t.Logf("Gitea's output:\n%s", output)
		}
	})
	s := &Server{URL: "http://127.0.0.1:" + port}
	Eventually(t, "Gitea to start", func() bool {
		select {
		case <-ended:
			t.FailNow()
		default:
		}
		response, err := http.Get(s.URL + "/api/v1/version")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	s.Admin = s.NewUser(t, "site-admin") // the first user administers the server
	return s
}

// installed is $BELAY_TEST_GITEA, or the newest program that make installed.
func installed(t testing.TB) string {
	t.Helper()
	if path := os.Getenv("BELAY_TEST_GITEA"); path != "" {
		return path
	}
	_, source, _, _ := runtime.Caller(0)
	found, _ := filepath.Glob(filepath.Join(filepath.Dir(source), "..", "..", "..", ".tools", "gitea-*", "bin", "gitea"))
	if len(found) == 0 {
		const missing = "Gitea is not installed. Run: make gitea"
		if os.Getenv("CI") == "true" {
			t.Fatal(missing)
		}
		t.Skip(missing)
	}
	return found[len(found)-1]
}

func freePort(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

// Eventually waits for something that Gitea does in the background, such as looking for conflicts.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(100 * time.Millisecond) {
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
