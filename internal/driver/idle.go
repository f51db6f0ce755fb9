package driver

import (
	"context"
	"math"
	"time"

	"belay/internal/agent"
	"belay/internal/text"
)

// defaultIdleTimeout is longer than a check may take by default, since an agent runs those commands too.
const defaultIdleTimeout = 40 * time.Minute

// silentError is a turn that was ended because nothing was heard from it. It counts as a transient fault.
type silentError struct{ limit time.Duration }

func (e *silentError) Error() string {
	return "the agent was silent for " + text.Duration(e.limit) + " (the setting idle_timeout)"
}

func (e *silentError) Unwrap() error { return &agent.Fault{Kind: agent.Transient, Message: e.Error()} }

func (d *Driver) idleTimeout() time.Duration {
	if p := d.config.Proposer; p != nil && p.Settings.IdleTimeout > 0 {
		return p.Settings.IdleTimeout
	}
	return defaultIdleTimeout
}

// watchSilence cancels a turn once resetTimer has not been called for the limit.
// It begins at the first call, so the setup before a turn does not count.
func watchSilence(limit time.Duration, cancel context.CancelCauseFunc) (resetTimer, stop func()) {
	timer := time.AfterFunc(math.MaxInt64, func() { cancel(&silentError{limit}) })
	return func() { timer.Reset(limit) }, func() { timer.Stop() }
}
