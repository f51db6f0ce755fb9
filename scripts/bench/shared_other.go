//go:build !linux

package main

import "time"

// borrowsMemory has nothing to ask where there is no /proc to sample.
func (process) borrowsMemory() bool { return false }

func (process) proportionalKiB() int { return 0 }

func processorName() string { return "an unknown processor" }

func childrenCPU() time.Duration { return 0 }
