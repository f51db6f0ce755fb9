package main

import (
	"fmt"
	"strings"
	"time"
)

// fixture does a long piece of work once, measured, for each benchmark that needs it or what it leaves.
func (l *lab) fixture(name string, files int, e entry) (*contender, error) {
	if c := l.made[name]; c != nil {
		return c, nil
	}
	f, err := l.enter(strings.NewReplacer(",", "", " ", "-").Replace(name), files, solve, e)
	if err != nil {
		return nil, err
	}
	c := f[0]
	c.name = name
	err = c.try(func(work func() error) error {
		return c.peak.sample(250*time.Millisecond, func() error { return c.clock(work) })
	})
	if err == nil {
		l.made[name] = c
	}
	return c, err
}

// archive has many stored runs. The latest is a gated change, and the others are proposed plans.
func (l *lab) archive() (*contender, error) {
	runs := l.size(1000)
	var goals strings.Builder
	for i := 1; i < runs; i++ {
		fmt.Fprintf(&goals, "'Earlier goal %d'\n", i)
	}
	return l.fixture(count(runs)+" runs", tinyFiles, func(s *site) *contender {
		c := belayChange(s)
		c.prepare = func() error {
			return s.feed(goals.String(), "xargs", "-P4", "-n1", s.belay, "plan", "--scope", "src", "--check", changeCheck)
		}
		c.check = all(c.check, s.does(s.belay, "runs", "--json"), func() error {
			if got := strings.Count(s.out.String(), `"id"`); got != runs {
				return fmt.Errorf("%d runs are stored, not %d", got, runs)
			}
			return nil
		})
		return c
	})
}

func (l *lab) repository(files int) (*contender, error) {
	return l.fixture(count(files)+" files", files, belayChange)
}

// noisy has a run whose checks each printed 5 MB, which is just under what a log keeps.
func (l *lab) noisy() (*contender, error) {
	const lineBytes, lines = 100, 50_000
	checks := l.size(20)
	return l.fixture(fmt.Sprintf("%d MB of logs", checks*lines*lineBytes/1e6), tinyFiles, func(s *site) *contender {
		args := s.changeCommand()
		for i := range checks {
			line := fmt.Sprintf("check %02d, line %%07.0f: ", i) + strings.Repeat("all is well ", 7)[:75]
			args = append(args, "--check", fmt.Sprintf("seq -f '%s' %d", line, lines))
		}
		c := belayChange(s)
		c.work = s.does(args...)
		c.check = all(c.check, s.does(s.belay, "logs"), func() error {
			if want := checks * lines * lineBytes; s.out.Len() < want {
				return fmt.Errorf("the logs have %d bytes, not %d", s.out.Len(), want)
			}
			return nil
		})
		return c
	})
}
