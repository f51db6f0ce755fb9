package main

import (
	"fmt"
	"slices"
	"time"
)

// contender is one way of doing a piece of work. Only its work is timed.
type contender struct {
	name                 string
	site                 *site
	prepare, work, check func() error
	requests             int // that the model must receive, unless zero

	times []time.Duration
	peak  memory
	peaks []memory // of each round in which it was weighed
}

// try does the work once, and fails unless its result is right.
func (c *contender) try(around func(work func() error) error) error {
	err := inOrder(c.prepare, func() error {
		c.site.requests.Store(0)
		if err := around(c.work); err != nil {
			return err
		}
		if got := int(c.site.requests.Load()); c.requests > 0 && got != c.requests {
			return fmt.Errorf("the model got %d requests, not %d", got, c.requests)
		}
		return nil
	}, c.check)
	if err != nil {
		return fmt.Errorf("%s: %w", c.name, err)
	}
	return nil
}

func (c *contender) untimed() error {
	return c.try(func(work func() error) error { return work() })
}

func (c *contender) timed() error { return c.try(c.clock) }

func (c *contender) clock(work func() error) error {
	start := time.Now()
	err := work()
	c.times = append(c.times, time.Since(start))
	return err
}

// weighed finds peak memory in a round of its own, since sampling slows what it samples.
// After several such rounds, the contender has the median peak.
func (c *contender) weighed() error {
	var peak memory
	err := c.try(func(work func() error) error { return peak.sample(10*time.Millisecond, work) })
	c.peaks = append(c.peaks, peak)
	slices.SortFunc(c.peaks, func(a, b memory) int { return a.tree - b.tree })
	c.peak = c.peaks[len(c.peaks)/2]
	return err
}

func (c *contender) median() time.Duration {
	sorted := slices.Sorted(slices.Values(c.times))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// over is how many times as long as other c takes.
func (c *contender) over(other *contender) float64 {
	return float64(c.median()) / float64(other.median())
}

// field is the contenders of one benchmark. A peer that was not given is nil.
type field []*contender

func (f field) present() field {
	return slices.DeleteFunc(slices.Clone(f), func(c *contender) bool { return c == nil })
}

func (f field) each(do func(*contender) error) func() error {
	return func() error {
		for _, c := range f.present() {
			if err := do(c); err != nil {
				return err
			}
		}
		return nil
	}
}

// race times the contenders in turn. A different one starts each round.
func (f field) race(rounds int) func() error {
	return func() error {
		f := f.present()
		for round := range rounds {
			first := round % len(f)
			if err := slices.Concat(f[first:], f[:first]).each((*contender).timed)(); err != nil {
				return err
			}
		}
		return nil
	}
}

// entry makes a contender at a site. That of an absent peer is nil.
type entry func(*site) *contender

// enter gives each entry a site of its own.
func (l *lab) enter(name string, files int, model script, entries ...entry) (field, error) {
	f := make(field, len(entries))
	for i, e := range entries {
		if e == nil {
			continue
		}
		s, err := l.site(fmt.Sprint(name, "-", i+1), files, model)
		if err != nil {
			return nil, err
		}
		f[i] = e(s)
		f[i].site = s
	}
	return f, nil
}
