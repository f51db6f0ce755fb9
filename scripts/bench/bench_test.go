package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"belay/internal/scripted"
)

func TestRaceTakesTurns(t *testing.T) {
	var order []string
	runner := func(name string) *contender {
		return &contender{site: &site{}, work: func() error { order = append(order, name); return nil }}
	}
	if err := (field{runner("a"), nil, runner("b")}).race(3)(); err != nil {
		t.Fatal(err)
	}
	if want := []string{"a", "b", "b", "a", "a", "b"}; !slices.Equal(order, want) {
		t.Errorf("the order is %v, not %v", order, want)
	}
}

func TestWrongResultsFail(t *testing.T) {
	idle := func() error { return nil }
	for name, c := range map[string]*contender{
		"skipped requests": {site: &site{}, work: idle, requests: 3},
		"a failed check":   {site: &site{}, work: idle, check: func() error { return errors.New("no gate") }},
	} {
		if c.timed() == nil {
			t.Errorf("%s counted as a result", name)
		}
	}
	for output, right := range map[string]bool{
		"answer-0 answer-1 answer-2":               true,
		"answer-0 answer-1 answer-1":               false,
		"answer-0 unseen answer-1 unseen answer-2": false,
	} {
		s := &site{lab: &lab{}}
		s.out.WriteString(output)
		if err := s.answered(3)(); (err == nil) != right {
			t.Errorf("%q gave %v", output, err)
		}
	}
}

func TestTargetsUseMedians(t *testing.T) {
	belay := &contender{times: []time.Duration{900, 10, 20}}
	rival := &contender{name: "rival", times: []time.Duration{70, 50, 1, 999}}
	var out strings.Builder
	r := report{out: &out}
	r.faster("work", belay, rival, 3)
	r.faster("work", belay, rival, 3.1)
	r.faster("work", belay, nil, 9)
	r.summarize()
	want := "| work: speed beside rival | at least 3x | 3.00x | yes |\n| work: speed beside rival | at least 3.1x | 3.00x | **no** |\n"
	if !strings.HasSuffix(out.String(), want) {
		t.Errorf("the report is:\n%s", &out)
	}
}

func TestTallyHandoffs(t *testing.T) {
	var requests []scripted.Request
	for i, thread := range []struct {
		asked   int
		history string
	}{{3, "EXPLORED WROTE"}, {4, "EXPLORED WROTE"}, {3, "EXPLORED WROTE aborted by user"}, {3, "WROTE"}} {
		id := fmt.Sprint(i)
		requests = append(requests, slices.Repeat([]scripted.Request{{Thread: id, Model: frontier}}, thread.asked)...)
		requests = append(requests, scripted.Request{Thread: id, Model: executor, Body: []byte(thread.history)})
	}
	if further, intact := tallyHandoffs(requests, "WROTE"); further != 1 || intact != 2 {
		t.Errorf("%d further and %d intact, not 1 and 2", further, intact)
	}
}
