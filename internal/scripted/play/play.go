// Package play says in a few lines what each of belay's agents will do, for
// tests, benchmarks and the demo.
//
// A play is a list of turns. Each starts with a role (planner, worker, reviewer,
// agent or any) and optionally a text that the thread's prompts must contain.
// A turn is used once, except the last that matches, which repeats. Its
// indented lines are what the model answers, one per request:
//
//	worker Step api
//	  sh echo new > api.txt        run a command; {step} is the step's id
//	  patch api.txt new\nlines     write a file with the patch tool
//	  todo one, two                make a to-do list
//	  say Done.                    end the turn (the default)
//	reviewer
//	  verdict REVISE blocking Bad. also PASS (the default) or HUMAN, and advisory or unmet
//	                               a message that starts with "PATH: " is about that file
//	any
//	  fail outage                  also overloaded, rate, limit [SECONDS], login, context, request
//	  hang                         never answer
//
// These go before another line, and take no request:
//
//	sleep 1s
//	signal NAME                  create the file NAME in the play's directory
//	wait NAME                    wait for that file
//	nousage                      report no tokens
//	quota 85                     report that share of the plan's allowance as used
package play

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Play is a parsed play. It is safe for concurrent use.
type Play struct {
	dir     string
	mu      sync.Mutex
	turns   []*turn
	threads map[string]*thread
	closed  chan struct{}
}

type turn struct {
	role, match string
	replies     [][]Action // each is some preludes and then an answer
	used        bool
}

type thread struct {
	prompts, turnID string
	replies         [][]Action
}

// Action is one line of a turn.
type Action struct {
	Verb, Text string
	Quota      int // of a move: the percentage that its quota line gave
}

// Request asks for the model's next move.
type Request struct {
	Thread, Turn         string
	Instructions, Prompt string
	Schema               json.RawMessage
}

// Parse reads a play whose signals are files in dir.
func Parse(source, dir string) (*Play, error) {
	p := &Play{dir: dir, threads: map[string]*thread{}, closed: make(chan struct{})}
	var actions []Action
	for line := range strings.Lines(source) {
		verb, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch indented := line[0] == ' ' || line[0] == '\t'; {
		case verb == "" || verb[0] == '#':
		case !indented && slices.Contains([]string{"planner", "worker", "reviewer", "agent", "any"}, verb):
			p.turns = append(p.turns, &turn{role: verb, match: rest})
		case indented && len(p.turns) > 0 && slices.Contains([]string{"sleep", "signal", "wait", "nousage", "quota"}, verb):
			actions = append(actions, Action{Verb: verb, Text: rest})
		case indented && len(p.turns) > 0 && slices.Contains([]string{"sh", "patch", "todo", "say", "verdict", "fail", "hang"}, verb):
			last := p.turns[len(p.turns)-1]
			last.replies, actions = append(last.replies, append(actions, Action{Verb: verb, Text: rest})), nil
		default:
			return nil, fmt.Errorf("a play cannot have the line %q", line)
		}
	}
	return p, nil
}

// Close ends every wait.
func (p *Play) Close() { close(p.closed) }

// Role tells whose thread has these instructions.
func Role(instructions string) string {
	for role, words := range map[string]string{"reviewer": "You review a change", "planner": "You plan work", "agent": "You are one agent"} {
		if strings.Contains(instructions, words) {
			return role
		}
	}
	return "worker"
}

// Next carries out the preludes of the model's next move, and gives the move. A verdict comes as a say.
func (p *Play) Next(c Request) (move Action, usage bool) {
	actions, step := p.advance(c)
	usage = true
	quota := 0
	for _, a := range actions {
		a.Text = strings.ReplaceAll(a.Text, "{step}", step)
		switch a.Verb {
		case "sleep":
			delay, _ := time.ParseDuration(a.Text)
			p.pause(delay)
		case "signal":
			_ = os.WriteFile(filepath.Join(p.dir, a.Text), nil, 0o600) // whoever waits for it reports its absence
		case "wait":
			for _, err := os.Stat(filepath.Join(p.dir, a.Text)); err != nil && p.pause(10*time.Millisecond); {
				_, err = os.Stat(filepath.Join(p.dir, a.Text))
			}
		case "nousage":
			usage = false
		case "quota":
			quota, _ = strconv.Atoi(a.Text)
		case "verdict":
			move = Action{Verb: "say", Text: verdict(a.Text, c.Schema)}
		default:
			move = a
		}
	}
	move.Quota = quota
	return move, usage
}

func (p *Play) pause(d time.Duration) (open bool) {
	select {
	case <-p.closed:
		return false
	case <-time.After(d):
		return true
	}
}

func (p *Play) advance(c Request) (actions []Action, step string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	role, t := Role(c.Instructions), p.threads[c.Thread]
	if t == nil {
		t = &thread{}
		p.threads[c.Thread] = t
	}
	if t.turnID != c.Turn {
		t.turnID, t.prompts = c.Turn, t.prompts+c.Prompt+"\n"
		t.replies = p.choose(role, t.prompts)
	}
	if _, after, found := strings.Cut(t.prompts, "# Step "); found {
		step, _, _ = strings.Cut(after, "\n")
	}
	switch {
	case len(t.replies) > 0:
		actions, t.replies = t.replies[0], t.replies[1:]
	case role == "reviewer":
		actions = []Action{{Verb: "verdict", Text: "PASS"}}
	default:
		actions = []Action{{Verb: "say", Text: "Done."}}
	}
	return actions, step
}

func (p *Play) choose(role, prompts string) (replies [][]Action) {
	for _, t := range p.turns {
		if (t.role == role || t.role == "any") && strings.Contains(prompts, t.match) {
			replies = t.replies
			if !t.used {
				t.used = true
				break
			}
		}
	}
	return replies
}
