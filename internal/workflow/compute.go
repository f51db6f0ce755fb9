package workflow

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"strings"
	"time"

	"modernc.org/quickjs"

	"belay/internal/text"
)

// interruptGrace is how long the interpreter has to obey an interruption. Some native
// loops never do, such as a search of a sparse array of billions.
const interruptGrace = 500 * time.Millisecond

// runJobs runs jobs on a goroutine of their own, which is abandoned if the script cannot be interrupted.
// It first sends the clock of its thread.
func (m *interpreter) runJobs(clock chan<- func() time.Duration) {
	runtime.LockOSThread()
	// A thread that stayed locked would end, and with it any child process that it had once started.
	defer runtime.UnlockOSThread()
	clock <- threadClock()
	defer m.vm.Close()
	for job := range m.jobs {
		m.done <- job()
	}
}

// awakeClock measures the time for which the machine has been awake.
func awakeClock() func() time.Duration {
	began := time.Now()
	return func() time.Duration { return time.Since(began) }
}

// close frees the interpreter, once it has stopped, without waiting for that.
func (m *interpreter) close() { close(m.jobs) }

// compute enters the script and runs all that is ready, within the limits.
func (m *interpreter) compute(ctx context.Context, enter func() error) error {
	began := m.cpu()
	m.jobs <- func() error {
		err := enter()
		// A promise can swallow an interruption, so the clock and the context decide.
		if err == nil && m.err == nil && ctx.Err() == nil && m.cpu()-began < m.limits.CPU {
			_, err = m.vm.ExecutePendingJobs()
		}
		return err
	}
	err := m.await(ctx, began)
	took := m.cpu() - began
	m.computing += took
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return m.blameLimit(cmp.Or(m.err, err), took)
}

// await waits for the job under way. At the CPU limit or the end of ctx it interrupts
// the job, and if that has no effect it abandons the interpreter.
func (m *interpreter) await(ctx context.Context, began time.Duration) error {
	for left := m.limits.CPU; left > 0 && ctx.Err() == nil; left = m.limits.CPU - (m.cpu() - began) {
		select {
		case err := <-m.done:
			return err
		case <-ctx.Done():
		case <-time.After(max(left, time.Millisecond)):
		}
	}
	// Each entry into the interpreter clears an interruption, so it is repeated.
	const tries = 50
	for range tries {
		m.vm.Interrupt()
		select {
		case err := <-m.done:
			return err
		case <-time.After(interruptGrace / tries):
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.abandoned = true
	return nil
}

// blameLimit replaces an error by the limit on memory or time that caused it, if one did.
func (m *interpreter) blameLimit(err error, took time.Duration) error {
	last := &scriptError{}
	if f, ok := errors.AsType[*scriptError](err); ok {
		last = f
	} else if thrown, ok := errors.AsType[*quickjs.Error](err); ok {
		last = &scriptError{Name: thrown.Name, Message: cmp.Or(thrown.Message, noMemory), Stack: thrown.Stack}
		err = last
	} else if err != nil && strings.Contains(err.Error(), "pending jobs") {
		return limitError("the script keeps awaiting, but never an agent; is there an endless loop?")
	}
	var f *scriptError
	switch {
	case last.Message == noMemory:
		f = limitError("the script ran out of its %d MiB of memory", m.limits.Memory>>20)
	case took >= m.limits.CPU:
		f = limitError("the script computed for %s without waiting for an agent; is there an endless loop?", text.Duration(m.limits.CPU))
	case m.computing >= totalCPUFactor*m.limits.CPU:
		f = limitError("the script computed for %s in all, which is the limit", text.Duration(totalCPUFactor*m.limits.CPU))
	default:
		return err
	}
	f.Stack = last.Stack
	return f
}
