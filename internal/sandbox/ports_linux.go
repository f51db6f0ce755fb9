package sandbox

import (
	"errors"
	"iter"
	"net"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// helperSocket is the descriptor on which the helper passes out its listeners.
const helperSocket = 3

func socketPair() (own, child *os.File, err error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	return os.NewFile(uintptr(fds[0]), "ports"), os.NewFile(uintptr(fds[1]), "ports"), nil
}

// sendListeners runs in the helper.
func sendListeners(ports []int) error {
	defer unix.Close(helperSocket)
	for _, port := range ports {
		for i, address := range loopbackAddresses {
			listener, err := net.Listen("tcp", net.JoinHostPort(address, strconv.Itoa(port)))
			if err != nil && i > 0 {
				continue // This kernel has no IPv6.
			} else if err != nil {
				return err
			}
			file, err := listener.(*net.TCPListener).File()
			if err != nil {
				return err
			}
			if err := unix.Sendmsg(helperSocket, []byte{0}, unix.UnixRights(int(file.Fd())), nil, 0); err != nil {
				return err
			}
			_, _ = file.Close(), listener.Close()
		}
	}
	return nil
}

// receiveListeners yields what the helper sends, until the sandbox closes its end.
func receiveListeners(socket *os.File) iter.Seq[net.Listener] {
	return func(yield func(net.Listener) bool) {
		for {
			control := make([]byte, unix.CmsgSpace(4))
			_, size, _, _, err := unix.Recvmsg(int(socket.Fd()), make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC)
			if errors.Is(err, unix.EINTR) {
				continue
			}
			messages, _ := unix.ParseSocketControlMessage(control[:max(0, size)]) // There are none at the end.
			if err != nil || len(messages) == 0 {
				return
			}
			fds, _ := unix.ParseUnixRights(&messages[0])
			for _, fd := range fds {
				file := os.NewFile(uintptr(fd), "listener")
				listener, err := net.FileListener(file)
				_ = file.Close()
				if err == nil && !yield(listener) {
					return
				}
			}
		}
	}
}
