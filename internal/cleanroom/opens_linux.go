package cleanroom

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// watchOpens reports each file that is opened in one of dirs, which are relative
// to root. An empty file name stands for the directory itself. opened is called
// from another goroutine, and never after stop, which says whether nothing was missed.
func watchOpens(root string, dirs []string, opened func(dir, file string)) (stop func() (complete bool)) {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return func() bool { return false }
	}
	queue, watched, complete := os.NewFile(uintptr(fd), "inotify"), map[int32]string{}, true
	for _, dir := range dirs {
		id, err := unix.InotifyAddWatch(fd, filepath.Join(root, dir), unix.IN_OPEN|unix.IN_ONLYDIR|unix.IN_DONT_FOLLOW)
		if err == nil {
			watched[int32(id)] = dir
		} else if !errors.Is(err, unix.ENOENT) && !errors.Is(err, unix.ENOTDIR) {
			complete = false // The user's limit of watches is reached.
			break
		}
	}
	buffer := make([]byte, 256<<10)
	decode := func(events []byte) {
		for len(events) >= unix.SizeofInotifyEvent {
			var event unix.InotifyEvent
			_, _ = binary.Decode(events, binary.NativeEndian, &event) // The kernel writes whole events.
			end := unix.SizeofInotifyEvent + int(event.Len)
			name := string(bytes.TrimRight(events[unix.SizeofInotifyEvent:end], "\x00"))
			switch events = events[end:]; {
			case event.Mask&unix.IN_Q_OVERFLOW != 0:
				complete = false
			case event.Mask&unix.IN_OPEN == 0, event.Mask&unix.IN_ISDIR != 0 && name != "": // A directory's own watch reports it.
			default:
				opened(watched[event.Wd], name)
			}
		}
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		for n, err := queue.Read(buffer); err == nil; n, err = queue.Read(buffer) {
			decode(buffer[:n])
		}
	}()
	return func() bool {
		_ = queue.SetReadDeadline(time.Now()) // This ends the goroutine's read.
		<-done
		for n, err := unix.Read(fd, buffer); err == nil && n > 0; n, err = unix.Read(fd, buffer) {
			decode(buffer[:n])
		}
		go queue.Close() // The kernel takes some milliseconds to drop the watches.
		return complete
	}
}
