package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

type script = testscript.TestScript

// patience is how long a script waits for something that is sure to happen.
const patience = time.Minute

// command is a script command, and the forms in which a script may call it.
type command struct {
	usage       string
	least, most int // arguments
	negatable   bool
	run         func(ts *script, neg bool, args []string)
}

const unlimited = math.MaxInt

func commands() map[string]func(*script, bool, []string) {
	all := map[string]func(*script, bool, []string){}
	for _, c := range []command{
		{"belay ARGS", 0, unlimited, false, func(ts *script, _ bool, args []string) { exits(ts, 0, append([]string{"belay"}, args...)) }},
		{"exits N PROGRAM ARGS", 2, unlimited, false, func(ts *script, _ bool, args []string) { exits(ts, number(ts, args[0]), args[1:]) }},
		{"json PATH REGEXP", 2, 2, true, matchJSON},
		{"keep NAME [PATH]", 1, 2, false, keep},
		{"sent [-count=N] ROLE REGEXP", 2, 3, true, func(ts *script, neg bool, args []string) { matchRequests(ts, neg, args, true) }},
		{"saw [-count=N] ROLE REGEXP", 2, 3, true, func(ts *script, neg bool, args []string) { matchRequests(ts, neg, args, false) }},
		{"threads ROLE N", 2, 2, false, threads},
		{"models ROLE REGEXP", 2, 2, false, models},
		{"sql STATEMENT", 1, 1, false, editJournal},
		{"rewrite KIND OLD NEW", 3, 3, false, rewriteJournal},
		{"play FILE", 1, 1, false, func(ts *script, _ bool, args []string) { ts.Check(worldOf(ts).load(ts.ReadFile(args[0]))) }},
		{"signal NAME", 1, 1, false, signal},
		{"await NAME", 1, 1, false, await},
		{"until REGEXP PROGRAM ARGS", 2, unlimited, false, until},
		{"next N [ARGS]", 1, unlimited, false, next},
		{"orphans", 0, 0, false, func(ts *script, _ bool, _ []string) { awaitNoOrphans(ts) }},
	} {
		all[strings.Fields(c.usage)[0]] = c.call
	}
	return all
}

// call refuses a ! or an argument that the command would otherwise ignore.
func (c command) call(ts *script, neg bool, args []string) {
	if neg && !c.negatable {
		ts.Fatalf("this command cannot be negated")
	}
	if len(args) < c.least || len(args) > c.most {
		ts.Fatalf("usage: %s", c.usage)
	}
	c.run(ts, neg, args)
}

func signal(ts *script, _ bool, args []string) {
	ts.Check(os.WriteFile(filepath.Join(worldOf(ts).dir, args[0]), nil, 0o600))
}

func await(ts *script, _ bool, args []string) {
	eventually(ts, "the signal "+args[0], func() bool {
		_, err := os.Stat(filepath.Join(worldOf(ts).dir, args[0]))
		return err == nil
	})
}

func until(ts *script, _ bool, args []string) {
	eventually(ts, args[0], func() bool {
		_ = ts.Exec(args[1], args[2:]...)
		return regexp.MustCompile(args[0]).MatchString(ts.ReadFile("stdout"))
	})
}

func awaitNoOrphans(ts *script) {
	eventually(ts, "every process to end", func() bool { return !anyProcessWith("WORK=" + ts.Getenv("WORK")) })
}

func worldOf(ts *script) *world { return ts.Value(worldKey{}).(*world) }

func number(ts *script, s string) int {
	n, err := strconv.Atoi(s)
	ts.Check(err)
	return n
}

func exits(ts *script, want int, args []string) {
	got := 0
	err := ts.Exec(args[0], args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if got != want {
		ts.Fatalf("exit %d, want %d", got, want)
	}
}

func eventually(ts *script, what string, done func() bool) {
	for deadline := time.Now().Add(patience); !done(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			ts.Fatalf("gave up waiting for %s", what)
		}
	}
}

func next(ts *script, _ bool, args []string) {
	exits(ts, 0, []string{"belay", "status", "--json"})
	var status struct{ Next []string }
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &status))
	if len(status.Next) == 0 {
		ts.Fatalf("the status names no next command")
	}
	for i, command := range status.Next {
		words := strings.Fields(command)
		ts.Logf("next: %s", command)
		switch {
		case i == len(status.Next)-1:
			exits(ts, number(ts, args[0]), append(words, args[1:]...))
		case words[0] != "belay", strings.HasSuffix(command, "--wait"): // a login, or an hour's sleep
		case words[1] == "approve":
			exits(ts, 0, append(words, "--yes"))
		default:
			exits(ts, 0, words)
		}
	}
}

func anyProcessWith(variable string) bool {
	files, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, file := range files {
		if environ, _ := os.ReadFile(file); bytes.Contains(environ, fmt.Appendf(nil, "%s\x00", variable)) {
			return true
		}
	}
	return false
}
