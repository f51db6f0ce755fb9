package sandbox

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// holdMounts opens a process's mount namespace. Like holdWatchers it only saves time, so it ignores failures.
func holdMounts(pid int) []*os.File {
	namespace, err := os.Open(fmt.Sprintf("/proc/%d/ns/mnt", pid))
	if err != nil {
		return nil
	}
	return []*os.File{namespace}
}

// holdWatchers copies the inotify descriptors of the command that a sandbox's first process started.
func holdWatchers(first int) (held []*os.File) {
	children, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", first))
	command, _, _ := strings.Cut(string(children), " ")
	pid, _ := strconv.Atoi(command)
	pidfd, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return nil
	}
	defer unix.Close(pidfd)
	// The command may have opened any number of files, and Codex's watchers are among its first.
	for fd := range 32 {
		if !isWatcher(pid, fd) {
			continue
		}
		if copied, err := unix.PidfdGetfd(pidfd, fd, 0); err == nil {
			held = append(held, os.NewFile(uintptr(copied), "inotify"))
		}
	}
	return held
}

func isWatcher(pid, fd int) bool {
	target, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", pid, fd))
	return target == "anon_inode:inotify"
}
