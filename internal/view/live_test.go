package view

import (
	"strings"
	"testing"
	"time"

	"belay/internal/engine"
	"belay/internal/run"
)

func TestASilentAgentGetsAHeartbeatAndThenOneWarning(t *testing.T) {
	var out strings.Builder
	l := &Live{Out: &out}
	r := run.New("0123abcd")
	l.Observe(engine.Update{Run: r, Event: &run.Event{Body: &run.Started{}}})
	l.heartbeat(time.Now())
	l.Close()
	if out.Len() > 0 {
		t.Errorf("it began with %q", out.String())
	}
	l.Observe(engine.Update{Run: r, Event: &run.Event{Body: &run.TurnStarted{Agent: "api", Role: run.Worker}}})
	for _, c := range []struct {
		after    time.Duration
		warnings int
	}{{heartbeatEvery, 0}, {warnAfterSilence, 1}, {2 * warnAfterSilence, 0}} {
		out.Reset()
		l.heartbeat(time.Now().Add(c.after))
		if got := out.String(); !strings.Contains(got, "still going: api") || strings.Count(got, "has been silent") != c.warnings {
			t.Errorf("after %s: %q", c.after, got)
		}
	}
}
