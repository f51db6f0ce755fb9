//go:build unix

package proc

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

func script(text string) Cmd { return Cmd{Args: []string{Shell, "-c", text}} }

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestFailureKeepsOutputAndTheEndOfStderr(t *testing.T) {
	for _, guard := range []bool{false, true} {
		c := script("cat; echo out; yes | head -c 1000000 >&2; echo reason >&2; exit 3")
		c.Guard = guard
		out, err := Output(t.Context(), c)
		if code, ok := ExitCode(err); !ok || code != 3 || string(out) != "out\n" ||
			!strings.HasSuffix(err.Error(), "reason") || len(err.Error()) > maxStderr+100 {
			t.Errorf("guard %v: got %q, %.80v", guard, out, err)
		}
	}
}

func TestMissingProgramIsNoExit(t *testing.T) {
	err := Run(t.Context(), Cmd{Args: []string{"no-such-program"}})
	if _, exited := ExitCode(err); err == nil || exited {
		t.Errorf("got %v", err)
	}
}

func TestOneWriterKeepsTheOrderOfBothStreams(t *testing.T) {
	var out bytes.Buffer
	c := script("echo 1; echo 2 >&2; cat")
	c.Stdin, c.Stdout, c.Stderr = strings.NewReader("3\n"), &out, &out
	if err := Run(t.Context(), c); err != nil || out.String() != "1\n2\n3\n" {
		t.Errorf("got %q, %v", &out, err)
	}
}

func TestSlowWriterLosesNothing(t *testing.T) {
	var got int
	c := script("head -c 40000 /dev/zero")
	c.Stdout = writerFunc(func(p []byte) (int, error) {
		if got == 0 {
			time.Sleep(pipeGrace + 100*time.Millisecond)
		}
		got += len(p)
		return len(p), nil
	})
	if err := Run(t.Context(), c); err != nil || got != 40000 {
		t.Errorf("got %d bytes, %v", got, err)
	}
}

func TestFailedWriteIsTheError(t *testing.T) {
	c := script("yes")
	c.Stdout = writerFunc(func([]byte) (int, error) { return 0, io.ErrShortWrite })
	c.Stderr = writerFunc(io.Discard.Write)
	if err := Run(t.Context(), c); !errors.Is(err, io.ErrShortWrite) {
		t.Errorf("got %v", err)
	}
}

func TestEndedContextGivesItsCause(t *testing.T) {
	ctx, stop := context.WithCancelCause(t.Context())
	p, err := Start(ctx, script("sleep 600"))
	if err != nil {
		t.Fatal(err)
	}
	stop(os.ErrDeadlineExceeded)
	if err := p.Wait(); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestPipeHeldFromAnotherGroupDoesNotHang(t *testing.T) {
	out, err := Output(t.Context(), Cmd{Args: []string{"bash", "-mc", "sleep 600 2>/dev/null & echo $!"}})
	pid, _ := strconv.Atoi(strings.TrimSpace(string(out)))
	if err != nil || pid <= 0 {
		t.Fatalf("got %q, %v", out, err)
	}
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		t.Errorf("nothing held the pipe: %v", err)
	}
}
