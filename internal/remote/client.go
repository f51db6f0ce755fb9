package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"belay/internal/config"
	"belay/internal/install"
	"belay/internal/proc"
	"belay/internal/text"
)

// Program is the second binary. `belay-runner client` reads one Call, and writes Replies until the last.
const Program = "belay-runner"

// CancelLine, after the Call, asks the client to cancel its job. If its input just ends, the job goes on.
const CancelLine = "\"cancel\"\n"

// CancelGrace is how long a client has to tell the server of a cancellation.
const CancelGrace = 5 * time.Second

// Call asks for a job to be run, or else for every runner to be greeted.
type Call struct {
	Version  string         `json:"version"`
	Settings config.Runners `json:"settings"`
	Job      *Ticket        `json:"job,omitempty"`
	Greeting *Ticket        `json:"greeting,omitempty"`
}

// Reply is progress, or with Done the end of a call.
type Reply struct {
	Feed *Feed `json:"feed,omitempty"`

	Done    bool     `json:"done,omitempty"`
	Result  string   `json:"result,omitempty"` // the blob that holds a Signed
	Answers []Signed `json:"answers,omitempty"`
	Problem string   `json:"problem,omitempty"`
	Refused bool     `json:"refused,omitempty"` // Problem is why the last runner to take the job gave it up
	Pending bool     `json:"pending,omitempty"` // despite Problem, the job may still end well
}

// FindProgram looks beside belay, and then on PATH.
func FindProgram() (string, error) {
	if self, err := os.Executable(); err == nil {
		if self, err = filepath.EvalSymlinks(self); err == nil {
			if path, err := proc.LookPath(filepath.Join(filepath.Dir(self), Program)); err == nil {
				return path, nil
			}
		}
	}
	path, err := proc.LookPath(Program)
	if err != nil {
		return "", errors.New(Program + " is neither beside belay nor on PATH; install.sh installs both")
	}
	return path, nil
}

// send starts a client for one call, and gives its last reply. Ending ctx cancels the job.
func (c Call) send(ctx context.Context, progress func(Feed)) (last Reply, err error) {
	program, err := FindProgram()
	if err != nil {
		return last, err
	}
	stdin, input, err := os.Pipe()
	if err != nil {
		return last, err
	}
	defer input.Close()
	output, stdout := io.Pipe()
	alive, kill := context.WithCancel(context.WithoutCancel(ctx))
	defer kill()
	child, err := proc.Start(alive, proc.Cmd{Args: []string{program, "client"}, Stdin: stdin, Stdout: stdout})
	_ = stdin.Close() // The child has its own copy.
	if err != nil {
		return last, fmt.Errorf("cannot start %s: %w", program, err)
	}
	ended := make(chan error, 1)
	go func() {
		ended <- child.Wait()
		_ = stdout.Close()
	}()
	c.Version = install.Version
	_ = json.NewEncoder(input).Encode(c) // A client that cannot read says why as it ends.
	defer context.AfterFunc(ctx, func() {
		_, _ = input.WriteString(CancelLine)
		time.AfterFunc(CancelGrace+time.Second, kill)
	})()
	for replies := json.NewDecoder(output); !last.Done; {
		last = Reply{}
		if replies.Decode(&last) != nil {
			break
		}
		if last.Feed != nil {
			progress(*last.Feed)
		}
	}
	_ = errors.Join(output.Close(), input.Close()) // The client ends when its input does.
	err = <-ended
	switch {
	case ctx.Err() != nil:
		return last, context.Cause(ctx)
	case !last.Done:
		return Reply{Pending: true}, fmt.Errorf("%s ended with no answer: %s", program, text.Clip(text.Line(fmt.Sprint(err)), 600))
	case last.Problem != "":
		return last, errors.New(text.Clip(text.Line(last.Problem), 1000))
	}
	return last, nil
}
