//go:build linux

package sandbox

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
)

// altered is a Confiner that changes each policy and command before it starts them.
type altered struct {
	Confiner
	alter func(*Policy, *Command)
}

func (a altered) Start(ctx context.Context, p Policy, c Command) (func() error, error) {
	a.alter(&p, &c)
	return a.Confiner.Start(ctx, p, c)
}

func TestProbeRefusesTheHostsNetwork(t *testing.T) {
	everyConfiner(t, func(*world) {}, func(w *world) {
		_, err := probe(w.Context(), altered{w.confiner, func(p *Policy, _ *Command) { p.Network = true }}, Options{})
		if err == nil || !strings.Contains(err.Error(), "shares this machine's network") {
			w.Errorf("error %v", err)
		}
	})
}

func TestProbeAcceptsAPrivateListenerOnItsOwnPort(t *testing.T) {
	const listenThenRun = `$^F = 100; my $s = IO::Socket::INET->new(LocalAddr => shift, Listen => 1); exec @ARGV`
	everyConfiner(t, func(*world) {}, func(w *world) {
		_, err := probe(w.Context(), altered{w.confiner, func(_ *Policy, c *Command) {
			var task helperTask
			w.must(json.Unmarshal([]byte(c.Args[2]), &task))
			if w.confiner.Name() == Bubblewrap {
				c.Args[0] = helperPath
			}
			c.Args = append([]string{"/usr/bin/perl", "-MIO::Socket::INET", "-e", listenThenRun, task.Probe.Listener}, c.Args...)
		}}, Options{})
		w.must(err)
	})
}
