package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"

	"belay/internal/proc"
	"belay/internal/reap"
)

// startNamespace starts bubblewrap with its options and the command to run.
//
// Bubblewrap exits as soon as the command does, while other processes of the
// sandbox may still write. They are all gone only once the namespace's first
// process is, so wait also waits for that one. It then calls tearDown, as for teardowns.begin.
func startNamespace(ctx context.Context, cmd proc.Cmd, options, command []string, tearDown func([]*os.File)) (wait func() error, err error) {
	info, childEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	cmd.Args = slices.Concat(options, []string{"--info-fd", strconv.Itoa(3 + len(cmd.Files)), "--"}, command)
	cmd.Files = append(cmd.Files, childEnd)
	running, killGroup := context.WithCancel(context.WithoutCancel(ctx))
	waitOuter, err := reap.StartTidy(running, cmd)
	_ = childEnd.Close()
	if err != nil {
		killGroup()
		_ = info.Close()
		return nil, err
	}
	first, pid := openFirstProcess(info)
	held := holdMounts(pid)
	end := sync.OnceFunc(func() {
		if first < 0 {
			killGroup()
			return
		}
		held = append(held, holdWatchers(pid)...)
		_ = unix.PidfdSendSignal(first, unix.SIGKILL, nil, 0) // It may have ended by itself.
		for {
			if _, err := unix.Poll([]unix.PollFd{{Fd: int32(first), Events: unix.POLLIN}}, -1); !errors.Is(err, unix.EINTR) {
				break
			}
		}
		_ = unix.Close(first)
		tearDown(held)
	})
	stop := context.AfterFunc(ctx, end)
	return func() error {
		defer killGroup()
		err := waitOuter()
		interrupted := !stop()
		end()
		if err != nil && interrupted {
			return context.Cause(ctx)
		}
		return err
	}, nil
}

// openFirstProcess gives a pidfd of the process that bubblewrap reports, or -1
// if bubblewrap failed before that, or the process has ended already.
func openFirstProcess(info *os.File) (pidfd, pid int) {
	defer info.Close()
	var report struct {
		PID int `json:"child-pid"`
	}
	if json.NewDecoder(info).Decode(&report) != nil {
		return -1, 0
	}
	fd, err := unix.PidfdOpen(report.PID, 0)
	if err != nil {
		return -1, 0
	}
	return fd, report.PID
}
