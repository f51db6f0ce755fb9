//go:build linux

// Package contract_test holds every backend to what agent.Backend promises,
// with the real programs on a scripted model.
package contract_test

import (
	"context"
	"fmt"
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"belay/internal/proc"
)

const inside = "BELAY_TEST_PRIVATE_NETWORK"

// TestMain moves the tests into a network with nothing but a loopback of its
// own, so that no agent can reach another host whatever its settings say.
func TestMain(m *testing.M) {
	var err error
	if os.Getenv(inside) == "" {
		err = proc.Run(context.Background(), proc.Cmd{
			Args: append([]string{"unshare", "--user", "--map-root-user", "--net"}, os.Args...),
			Env:  append(os.Environ(), inside+"=1"), Stdout: os.Stdout, Stderr: os.Stderr,
		})
	} else if err = raiseLoopback(); err == nil {
		os.Exit(m.Run())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "contract tests in a private network:", err)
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
