package sandbox

import (
	"context"
	"io"
	"net"
	"os"
	"strconv"
	"sync"
)

// portForwarder connects ports of a sandbox's private loopback to the same ports
// of the host's. The helper opens the listeners inside, and passes them out over
// a socket pair. So nothing of belay's stays running in the sandbox.
type portForwarder struct {
	childEnd, ownEnd *os.File
}

// forwardPorts gives nil if p has no port to forward.
func forwardPorts(p Policy) (*portForwarder, error) {
	if len(p.Ports) == 0 || p.Network {
		return nil, nil
	}
	own, child, err := socketPair()
	return &portForwarder{childEnd: child, ownEnd: own}, err
}

// during forwards for as long as a sandbox runs. It takes the result of starting that sandbox.
func (f *portForwarder) during(wait func() error, err error) (func() error, error) {
	if f == nil {
		return wait, err
	}
	_ = f.childEnd.Close()
	if err != nil {
		_ = f.ownEnd.Close()
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() {
		defer f.ownEnd.Close()
		for listener := range receiveListeners(f.ownEnd) {
			context.AfterFunc(ctx, func() { _ = listener.Close() })
			serving.Go(func() {
				for inside, err := listener.Accept(); err == nil; inside, err = listener.Accept() {
					serving.Go(func() { relay(ctx, inside.(*net.TCPConn)) })
				}
			})
		}
	})
	return func() error {
		defer serving.Wait()
		defer stop()
		return wait()
	}, nil
}

// loopbackAddresses are tried in this order, since a service may listen on only one.
var loopbackAddresses = []string{"127.0.0.1", "::1"}

// relay carries one connection to the host's port of the same number.
func relay(ctx context.Context, inside *net.TCPConn) {
	defer inside.Close()
	port := strconv.Itoa(inside.LocalAddr().(*net.TCPAddr).Port)
	for _, address := range loopbackAddresses {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(address, port))
		if err != nil {
			continue
		}
		host := conn.(*net.TCPConn)
		defer host.Close()
		defer context.AfterFunc(ctx, func() { _, _ = host.Close(), inside.Close() })()
		var sending sync.WaitGroup
		sending.Go(func() { pipe(host, inside) })
		pipe(inside, host)
		sending.Wait()
		return
	}
	_ = inside.SetLinger(0) // A reset is the nearest thing to the refusal that the host gave.
}

func pipe(to, from *net.TCPConn) {
	_, _ = io.Copy(to, from) // Each end learns of a failure by the close.
	_ = to.CloseWrite()
}
