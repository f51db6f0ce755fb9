package execserver

import (
	"net"

	"golang.org/x/sys/unix"
)

// withQuickAcks makes connections acknowledge all that they read at once. Codex
// holds back a small message until its last one is acknowledged, which Linux
// otherwise delays by 40 ms when there is no reply to send.
func withQuickAcks(l net.Listener) net.Listener { return quickAckListener{l} }

type quickAckListener struct{ net.Listener }

func (l quickAckListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if tcp, ok := conn.(*net.TCPConn); ok {
		return quickAckConn{tcp}, nil
	}
	return conn, err
}

type quickAckConn struct{ *net.TCPConn }

// Read sets the option each time, because the kernel clears it. A failure costs only speed.
func (c quickAckConn) Read(p []byte) (int, error) {
	n, err := c.TCPConn.Read(p)
	if raw, rawErr := c.SyscallConn(); rawErr == nil {
		_ = raw.Control(func(fd uintptr) { _ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_QUICKACK, 1) })
	}
	return n, err
}
