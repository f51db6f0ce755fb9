package cleanroom

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	. "belay/internal/git/gittest"
	"belay/internal/run"
	"belay/internal/sandbox"
)

func (w *world) wantObstacle(on Subject, command string, want *run.Obstacle) {
	w.Helper()
	room := w.room()
	defer room.Release()
	result := w.check(room, on, command)
	if result.Passed || fmt.Sprint(result.Obstacle) != fmt.Sprint(want) {
		w.Errorf("%s: got %v, want %v\n%s", command, result.Obstacle, want, result.Tail)
	}
}

func TestObstaclesAndTheirSettings(t *testing.T) {
	w := newWorld(t, sandbox.Bubblewrap, "put .gitignore local.ini")
	Sh(t, w.repo.Root, "put local.ini")
	port := w.serve(func(http.ResponseWriter, *http.Request) {})
	data := w.write("data/file", "x")
	// A socket's path is too short for the test's home.
	socketFile := Must(os.CreateTemp("/tmp", "belay-test-")).Name()
	OK(t, os.Remove(socketFile))
	socket := Must(net.Listen("unix", socketFile))
	defer socket.Close()
	t.Setenv("SERVICE", "localhost:"+port)
	on, settings := w.change("put a"), &w.terms.Sandbox

	for _, c := range []struct {
		command string
		want    run.Obstacle
		remedy  func()
	}{
		{connect(port), run.Obstacle{Kind: run.NeedsPort, Name: port}, nil},
		{connect(port) + " 2>/dev/null || { echo could not connect; false; }", run.Obstacle{Kind: run.NeedsPort, Name: port},
			func() { settings.Ports = []int{Must(net.LookupPort("tcp", port))} }},
		{"cat ~/data/file", run.Obstacle{Kind: run.NeedsRead, Name: data}, func() { settings.Readable = []string{filepath.Dir(data)} }},
		{"touch ~/data/new", run.Obstacle{Kind: run.NeedsWrite, Name: filepath.Dir(data)}, func() { settings.Writable = settings.Readable }},
		{"ls " + socketFile, run.Obstacle{Kind: run.NeedsSocket, Name: socketFile}, func() { settings.UnixSockets = true }},
		{"cat local.ini", run.Obstacle{Kind: run.NeedsCopy, Name: "local.ini"}, func() { w.terms.Copy = []string{"local.ini"} }},
		{"echo getaddrinfo EAI_AGAIN example.test; false", run.Obstacle{Kind: run.NeedsNetwork}, nil},
	} {
		w.wantObstacle(on, c.command, &c.want)
		if c.remedy != nil {
			c.remedy()
			w.pass(w.room(), on, c.command)
		}
	}
}

func TestAFailureThatTheChangeCausedIsNoObstacle(t *testing.T) {
	w := newWorld(t, sandbox.Bubblewrap, "put test.sh true")
	w.write("src/index.js", "")
	w.write(".ssh/id_test", "")
	w.terms.Sandbox.Readable = []string{filepath.Dir(w.write("data/file", ""))}
	port := w.serve(func(http.ResponseWriter, *http.Request) {})
	t.Setenv("SERVICE", "localhost:"+port)
	t.Chdir(w.repo.Root) // This process now stands for a server that the user runs from the checkout.

	for _, test := range []string{"cat ../src", "touch ~/data/new", connect(port)} {
		OK(t, os.WriteFile("test.sh", []byte(test), 0o600))
		w.wantObstacle(w.change(""), "sh test.sh", nil)
	}
	// These are no obstacles on the base either: the host lacks them too, or no remedy should open them.
	for _, command := range []string{"cat ~/absent", "cat ~/.ssh/id_test", "cat absent", connect("19")} {
		w.wantObstacle(w.base(), command, nil)
	}
}

func TestPortsAsClientsNameThem(t *testing.T) {
	for _, message := range []string{
		"dial tcp 127.0.0.1:6379: connect: connection refused",
		"dial tcp [::1]:6379: connect: connection refused",
		"Error: connect ECONNREFUSED 127.0.0.1:6379",
		"Error 111 connecting to localhost:6379. Connection refused.",
		"Connect call failed ('127.0.0.1', 6379)",
		`connection to server at "localhost" (127.0.0.1), port 6379 failed: Connection refused`,
		"Unable to connect to localhost/127.0.0.1:6379.",
	} {
		if match := signs().port.FindStringSubmatch(message); match == nil || match[1] != "6379" {
			t.Errorf("%s: got %q", message, match)
		}
	}
}

func TestErrorCodesAreWholeWords(t *testing.T) {
	for output, want := range map[string]bool{
		"E   ModuleNotFoundError: No module named 'x'": false,
		"FileNotFoundError: [Errno 2]":                 false,
		"Error: getaddrinfo ENOTFOUND example.test":    true,
		"npm error code ENOTCACHED":                    true,
	} {
		Equal(t, signs().offline.MatchString(output), want)
	}
}
