package testenv

import (
	"context"
	"fmt"
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"belay/internal/proc"
)

const isolated = "BELAY_TEST_PRIVATE_NETWORK"

// Isolate is a TestMain. It moves the tests into a network with nothing but a
// loopback of its own, so that no agent can reach another host whatever its
// settings say. setup is a shell script that runs there first, and whose mounts
// nothing outside sees.
func Isolate(m *testing.M, setup string) {
	var err error
	if os.Getenv(isolated) == "" {
		err = proc.Run(context.Background(), proc.Cmd{
			Args: append([]string{"unshare", "--user", "--map-root-user", "--net", "--mount", "sh", "-ec", setup + "\n" + `exec "$0" "$@"`}, os.Args...),
			Env:  append(os.Environ(), isolated+"=1"), Stdout: os.Stdout, Stderr: os.Stderr,
		})
	} else if err = raiseLoopback(); err == nil {
		os.Exit(m.Run())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "tests in a private network:", err)
		os.Exit(1)
	}
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
