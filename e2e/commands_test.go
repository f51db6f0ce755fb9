package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"belay/internal/scripted/play"
)

type script = testscript.TestScript

// patience is how long a script waits for something that is sure to happen.
const patience = time.Minute

func commands() map[string]func(*script, bool, []string) {
	return map[string]func(*script, bool, []string){
		"belay": func(ts *script, _ bool, args []string) { exits(ts, 0, append([]string{"belay"}, args...)) },
		"exits": func(ts *script, _ bool, args []string) { exits(ts, number(ts, args[0]), args[1:]) },
		"json": func(ts *script, neg bool, args []string) {
			if got := lookUp(ts, args[0]); regexp.MustCompile("^(?s:"+args[1]+")$").MatchString(got) == neg {
				ts.Fatalf("%s is %s", args[0], got)
			}
		},
		"keep": func(ts *script, _ bool, args []string) {
			if len(args) == 1 {
				ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
			} else {
				ts.Setenv(args[0], lookUp(ts, args[1]))
			}
		},
		"sent":    func(ts *script, neg bool, args []string) { matchRequests(ts, neg, args, true) },
		"saw":     func(ts *script, neg bool, args []string) { matchRequests(ts, neg, args, false) },
		"threads": threads,
		"models":  models,
		"sql":     editJournal,
		"rewrite": rewriteJournal,
		"play":    func(ts *script, _ bool, args []string) { ts.Check(worldOf(ts).load(ts.ReadFile(args[0]))) },
		"signal": func(ts *script, _ bool, args []string) {
			ts.Check(os.WriteFile(filepath.Join(worldOf(ts).dir, args[0]), nil, 0o600))
		},
		"await": func(ts *script, _ bool, args []string) {
			eventually(ts, "the signal "+args[0], func() bool { _, err := os.Stat(filepath.Join(worldOf(ts).dir, args[0])); return err == nil })
		},
		"until": func(ts *script, _ bool, args []string) {
			eventually(ts, args[0], func() bool {
				_ = ts.Exec(args[1], args[2:]...)
				return regexp.MustCompile(args[0]).MatchString(ts.ReadFile("stdout"))
			})
		},
		"next": next,
		"orphans": func(ts *script, _ bool, _ []string) {
			eventually(ts, "every process to end", func() bool { return !anyProcessWith("WORK=" + ts.Getenv("WORK")) })
		},
	}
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

// lookUp gives a string as it is, and any other value as JSON.
func lookUp(ts *script, path string) string {
	var value any
	for decoder := json.NewDecoder(strings.NewReader(ts.ReadFile("stdout"))); decoder.More(); {
		value = nil
		ts.Check(decoder.Decode(&value))
	}
	for part := range strings.SplitSeq(path, ".") {
		switch v := value.(type) {
		case map[string]any:
			var found bool
			if value, found = v[part]; !found {
				return "absent"
			}
		case []any:
			if part == "#" {
				value = len(v)
			} else if i := number(ts, part); i < len(v) {
				value = v[i]
			} else {
				return "absent"
			}
		default:
			return "absent"
		}
	}
	if s, ok := value.(string); ok {
		return s
	}
	data, err := json.Marshal(value)
	ts.Check(err)
	return string(data)
}

func matchRequests(ts *script, neg bool, args []string, promptsOnly bool) {
	want := -1
	if count, ok := strings.CutPrefix(args[0], "-count="); ok {
		want, args = number(ts, count), args[1:]
	}
	pattern, got := regexp.MustCompile("(?s)"+args[1]), 0
	var seen []string
	for _, r := range worldOf(ts).server.Requests() {
		if play.Role(r.Instructions) != args[0] && args[0] != "any" || promptsOnly && r.Step > 0 {
			continue
		}
		seen = append(seen, r.Prompt)
		if promptsOnly && pattern.MatchString(r.Prompt) || !promptsOnly && pattern.Match(r.Body) {
			got++
		}
	}
	if want >= 0 && got != want || want < 0 && (got > 0) == neg {
		ts.Fatalf("%d requests match; their prompts were:\n%.20000s", got, strings.Join(seen, "\n----\n"))
	}
}

func threads(ts *script, _ bool, args []string) {
	ids := map[string]bool{}
	for _, r := range worldOf(ts).server.Requests() {
		if play.Role(r.Instructions) == args[0] {
			ids[r.Thread] = true
		}
	}
	if len(ids) != number(ts, args[1]) {
		ts.Fatalf("there were %d threads", len(ids))
	}
}

// models matches the models that a role's requests went to, in order and without repeats.
func models(ts *script, _ bool, args []string) {
	var used []string
	for _, r := range worldOf(ts).server.Requests() {
		if play.Role(r.Instructions) == args[0] {
			used = append(used, r.Model+":"+r.Effort)
		}
	}
	if got := strings.Join(slices.Compact(used), " "); !regexp.MustCompile("^(?:" + args[1] + ")$").MatchString(got) {
		ts.Fatalf("the models were: %s", got)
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
