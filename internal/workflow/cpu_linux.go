package workflow

import (
	"time"

	"golang.org/x/sys/unix"
)

// threadClock gives a clock of the CPU time of the calling thread, which any thread may read.
func threadClock() func() time.Duration {
	// This is the id that pthread_getcpuclockid gives.
	const threadScheduler = 6
	id := int32(^unix.Gettid()<<3 | threadScheduler)
	var now unix.Timespec
	if unix.ClockGettime(id, &now) != nil {
		return awakeClock()
	}
	return func() time.Duration {
		var now unix.Timespec
		_ = unix.ClockGettime(id, &now) // It worked above, and the thread outlives every reading.
		return time.Duration(now.Nano())
	}
}
