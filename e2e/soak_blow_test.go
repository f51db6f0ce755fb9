//go:build unix

package e2e

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// A blow is SIGKILL for belay, Codex or a sandbox, or a terminal's Ctrl-C.
const (
	killBelay   = "belay"
	killCodex   = "codex"
	killSandbox = "sandbox"
	ctrlC       = "ctrl-c"
)

// moment waits until a command is to be struck, and names what it was then doing.
// ended is closed once the command has no more events.
type moment func(pid int, events <-chan string, ended <-chan struct{}) string

// afterEvents is a short while after a random number of events.
func (s *soak) afterEvents() moment {
	const mostEvents, longest = 30, 60 * time.Millisecond
	n, delay := s.random.IntN(mostEvents), s.upTo(longest)
	return func(_ int, events <-chan string, _ <-chan struct{}) string {
		last := "none"
		for range n {
			if kind, open := <-events; open {
				last = kind
			}
		}
		time.Sleep(delay)
		return last
	}
}

// duringSetup is as soon as a setup is seen to run.
func duringSetup(pid int, _ <-chan string, ended <-chan struct{}) string {
	for len(descendants(pid, func(args []string) bool { return slices.Contains(args, "setup.sh") })) == 0 {
		select {
		case <-ended:
			return "none"
		case <-time.After(5 * time.Millisecond):
		}
	}
	return "setup"
}

// within is a random time after the start of a command that prints no events.
func (s *soak) within(longest time.Duration, name string) moment {
	delay := s.upTo(longest)
	return func(int, <-chan string, <-chan struct{}) string {
		time.Sleep(delay)
		return name
	}
}

func (s *soak) upTo(longest time.Duration) time.Duration {
	return time.Duration(s.random.Int64N(int64(longest)))
}

// strike runs belay, and if a blow is due deals it at the moment. Unless that blow landed, the command must succeed or ask a question.
func (s *soak) strike(when moment, blows []string, args ...string) (struck bool) {
	var stderr bytes.Buffer
	cmd := s.command("belay", args...)
	cmd.Stderr, cmd.SysProcAttr = &stderr, &syscall.SysProcAttr{Setpgid: true}
	stdout, err := cmd.StdoutPipe()
	s.ts.Check(err)
	s.ts.Check(cmd.Start())
	defer time.AfterFunc(2*patience, func() { _ = cmd.Process.Signal(syscall.SIGQUIT) }).Stop()
	events, ended := readKinds(stdout)

	var blow, during string
	if s.disturb && s.dealt < *kills {
		blow, during = blows[s.random.IntN(len(blows))], when(cmd.Process.Pid, events, ended)
		struck = s.deal(blow, cmd.Process.Pid)
	}
	<-ended
	err = cmd.Wait()
	status := cmd.ProcessState.Sys().(syscall.WaitStatus)
	switch {
	case blow == killBelay && status.Signal() == syscall.SIGKILL:
	case blow == ctrlC && (status.ExitStatus() == 130 || status.Signal() == syscall.SIGINT):
	case struck && (blow == killCodex || blow == killSandbox) && slices.Contains([]int{0, 1, 4}, status.ExitStatus()):
	case err == nil, status.ExitStatus() == 4 && strings.Contains(stderr.String(), "asks:"):
		return false
	default:
		s.ts.Fatalf("belay %v, after the blow %q: %v\n%s\n%s", args, blow, err, &stderr, s.output("belay", "history"))
	}
	s.dealt++
	s.blows[blow]++
	s.after[during]++
	return true
}

// deal reports whether the blow found a process. It only touches belay, and what belay started.
func (s *soak) deal(blow string, belay int) bool {
	victims := []int{belay}
	switch blow {
	case ctrlC:
		return syscall.Kill(-belay, syscall.SIGINT) == nil
	case killCodex:
		victims = descendants(belay, func(args []string) bool { return slices.Contains(args, "app-server") })
	case killSandbox:
		victims = descendants(belay, func(args []string) bool { return filepath.Base(args[0]) == "bwrap" })
	}
	return len(victims) > 0 && syscall.Kill(victims[s.random.IntN(len(victims))], syscall.SIGKILL) == nil
}

// readKinds sends the kind of each event that a command prints, and never holds the command up.
func readKinds(stdout io.Reader) (<-chan string, <-chan struct{}) {
	kinds, ended := make(chan string, 100), make(chan struct{})
	go func() {
		defer close(ended)
		defer close(kinds)
		for lines := bufio.NewScanner(stdout); lines.Scan() && len(kinds) < cap(kinds); {
			var event struct{ Kind string }
			if json.Unmarshal(lines.Bytes(), &event) == nil {
				kinds <- event.Kind
			}
		}
		_, _ = io.Copy(io.Discard, stdout)
	}()
	return kinds, ended
}

// descendants lists the processes below pid whose arguments match. Without /proc there are none.
func descendants(pid int, match func(args []string) bool) (found []int) {
	lists, _ := filepath.Glob("/proc/" + strconv.Itoa(pid) + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list) // It may have ended.
		for name := range strings.FieldsSeq(string(children)) {
			child, _ := strconv.Atoi(name)
			if args, _ := os.ReadFile("/proc/" + name + "/cmdline"); match(strings.Split(string(args), "\x00")) {
				found = append(found, child)
			}
			found = append(found, descendants(child, match)...)
		}
	}
	return found
}
