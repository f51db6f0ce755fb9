package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"belay/internal/proc"
	"belay/internal/scripted"
)

func benchWatch(l *lab) error {
	crowd, err := l.crowd(l.size(2000))
	if err != nil {
		return err
	}
	finished, err := crowd.site.idleWatch()
	if err != nil {
		return err
	}
	live, err := l.liveWatch()
	if err != nil {
		return err
	}
	l.section("An idle dashboard (`watch`)", "CPU time of `belay watch` and its children, over %s in a terminal of 120 by 40.", l.idleTime())
	var rows [][]string
	for _, c := range []struct {
		name    string
		percent float64
	}{{"finished, " + crowd.name, finished}, {"running, with its worker waiting for the model", live}} {
		measured := fmt.Sprintf("%.1f%%", c.percent)
		rows = append(rows, []string{c.name, measured})
		l.target("Idle `watch`, "+c.name, "under 1% of a core", measured, c.percent < 1)
	}
	l.table([]string{"Run", "Share of a core"}, rows...)
	return nil
}

func (l *lab) idleTime() time.Duration { return time.Duration(l.size(8)) * time.Second }

func (l *lab) liveWatch() (float64, error) {
	asked := make(chan struct{}, 1)
	s, err := l.site("watch", tinyFiles, func(scripted.Request) scripted.Reply {
		asked <- struct{}{}
		return scripted.Hang()
	})
	if err != nil {
		return 0, err
	}
	ctx, stop := context.WithCancel(l.ctx)
	defer stop()
	var runErr error
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		runErr = proc.Run(ctx, s.command(s.changeCommand()...))
	}()
	select {
	case <-ended:
		return 0, errors.Join(errors.New("the run ended before its worker began"), runErr)
	case <-asked:
	}
	defer func() { stop(); <-ended }()
	return s.idleWatch()
}

// idleWatch gives the percentage of a core that the latest run's dashboard takes.
func (s *site) idleWatch() (float64, error) {
	status, err := s.status()
	if err != nil {
		return 0, err
	}
	terminal, keys, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer terminal.Close()
	defer keys.Close()
	others := descendants()
	c := s.dashboard(terminal, &s.out)
	ctx, cancel := context.WithTimeout(s.ctx, time.Minute)
	defer cancel()
	dashboard, err := proc.Start(ctx, c)
	if err != nil {
		return 0, err
	}
	spent := func() (cpu time.Duration, found bool) {
		for _, p := range descendants() {
			if p.name == belayName && !slices.ContainsFunc(others, func(o process) bool { return o.pid == p.pid }) {
				return p.cpu, true
			}
		}
		return 0, false
	}
	time.Sleep(2 * time.Second) // for it to load the run and draw
	before, _ := spent()
	time.Sleep(s.idleTime())
	after, alive := spent()
	_, err = io.WriteString(keys, "q")
	err = errors.Join(err, dashboard.Wait(), inOrder(s.printed(alternateScreen), s.printed(status.ID)))
	if err == nil && !alive {
		err = errors.New("the dashboard ended by itself")
	}
	return 100 * float64(after-before) / float64(s.idleTime()), err
}

const alternateScreen = "\x1b[?1049h"

// dashboard is belay watch in a terminal of 120 by 40.
func (s *site) dashboard(keys io.Reader, screen io.Writer) proc.Cmd {
	c := s.command("script", "-qec", `stty cols 120 rows 40; exec "$WATCHED" watch`, os.DevNull)
	s.out.Reset()
	c.Env, c.Stdin, c.Stdout = append(c.Env, "WATCHED="+s.belay), keys, screen
	return c
}

// firstFrame gives a step that opens the dashboard and returns once that has drawn a text, and one that closes it.
func (s *site) firstFrame(want string) (open, quit func() error) {
	screen, ended := &awaited{seen: &s.out, want: want, found: make(chan struct{})}, make(chan error, 1)
	var keys *os.File
	open = func() (err error) {
		var terminal *os.File
		if terminal, keys, err = os.Pipe(); err != nil {
			return err
		}
		dashboard := s.dashboard(terminal, screen)
		go func() {
			ctx, cancel := context.WithTimeout(s.ctx, time.Minute)
			defer cancel()
			ended <- errors.Join(proc.Run(ctx, dashboard), terminal.Close(), keys.Close())
		}()
		select {
		case <-screen.found:
			return nil
		case err := <-ended:
			return errors.Join(fmt.Errorf("the dashboard never showed %q", want), err)
		}
	}
	return open, func() error {
		_, err := io.WriteString(keys, "q")
		return errors.Join(err, <-ended, s.printed(alternateScreen)())
	}
}

// awaited is a screen that closes found once it shows a text.
type awaited struct {
	seen  *bytes.Buffer
	want  string
	found chan struct{}
	once  sync.Once
}

func (a *awaited) Write(p []byte) (int, error) {
	a.seen.Write(p)
	if bytes.Contains(a.seen.Bytes(), []byte(a.want)) {
		a.once.Do(func() { close(a.found) })
	}
	return len(p), nil
}
