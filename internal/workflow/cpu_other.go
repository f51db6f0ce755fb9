//go:build !linux

package workflow

import "time"

// threadClock stands in for a clock of one thread's CPU time, which Go cannot read on this system.
func threadClock() func() time.Duration { return awakeClock() }
