package cleanroom

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/prometheus/procfs"

	"belay/internal/fsutil"
)

// listeners gives the sockets on which this machine listens at a port, named as
// /proc names them among a process's files. Only Linux has /proc, and only there is the loopback private.
func listeners(port string) (sockets []string) {
	const listening = 0x0A
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return nil
	}
	v4, _ := proc.NetTCP()  //nolint:staticcheck // Netlink is only faster, and this is read once after a failure.
	v6, _ := proc.NetTCP6() //nolint:staticcheck // The kernel may have no IPv6.
	for _, socket := range slices.Concat(v4, v6) {
		if socket.St == listening && strconv.FormatUint(socket.LocalPort, 10) == port {
			sockets = append(sockets, fmt.Sprintf("socket:[%d]", socket.Inode))
		}
	}
	return sockets
}

// unforwardedPort gives the first port in text on which this machine listens, or "".
func unforwardedPort(text string, forwarded []int) string {
	tried := slices.Clone(forwarded)
	for _, match := range signs().port.FindAllStringSubmatch(text, -1) {
		port, _ := strconv.Atoi(match[1]) // The pattern matches only digits.
		if !slices.Contains(tried, port) && len(listeners(match[1])) > 0 {
			return match[1]
		}
		tried = append(tried, port)
	}
	return ""
}

// servedFrom reports whether a process that works in dir listens on a port.
func servedFrom(dir, port string) bool {
	sockets := listeners(port)
	processes, _ := procfs.AllProcs() // What cannot be read is another user's, or has ended.
	return slices.ContainsFunc(processes, func(p procfs.Proc) bool {
		if cwd, _ := p.Cwd(); !fsutil.Within(dir, cwd) {
			return false
		}
		files, _ := p.FileDescriptorTargets()
		return slices.ContainsFunc(files, func(file string) bool { return slices.Contains(sockets, file) })
	})
}
