package proc

import (
	"errors"
	"io"
	"os"
	"sync/atomic"
	"time"
)

const (
	// pipeGrace bounds the wait for a descendant that holds a pipe open.
	pipeGrace = 500 * time.Millisecond
	// maxStderr bounds what an ExitError holds.
	maxStderr = 64 << 10
)

// relay copies a child's stream to a writer. The copying in os/exec would drop
// the end of the output if the writer took longer than pipeGrace over it.
type relay struct {
	parent  *os.File
	to      io.Writer
	writing atomic.Bool
	done    chan error
}

// stream gives what a child should write to in order to reach w.
func (p *Process) stream(w io.Writer) (io.Writer, error) {
	if _, isFile := w.(*os.File); isFile || w == nil {
		return w, nil
	}
	parent, child, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	r := &relay{parent: parent, to: w, done: make(chan error, 1)}
	p.relays, p.childEnds = append(p.relays, r), append(p.childEnds, child)
	go func() {
		_, err := io.Copy(r, parent)
		_ = parent.Close() // after a failed write, the child must not block
		if errors.Is(err, os.ErrClosed) {
			err = nil
		}
		r.done <- err
	}()
	return child, nil
}

func (r *relay) Write(p []byte) (int, error) {
	r.writing.Store(true)
	defer r.writing.Store(false)
	return r.to.Write(p)
}

// drain waits for the rest of an ended child's output. Only time spent waiting
// for the pipe counts against pipeGrace.
func (r *relay) drain() error {
	const step = 10 * time.Millisecond
	for waited := time.Duration(0); waited < pipeGrace; {
		select {
		case err := <-r.done:
			return err
		case <-time.After(step):
			if !r.writing.Load() {
				waited += step
			}
		}
	}
	_ = r.parent.Close() // ends the copy
	return <-r.done
}

// lastBytes keeps the end of a child's stderr, where the reason for its failure is.
type lastBytes []byte

func (b *lastBytes) Write(p []byte) (int, error) {
	*b = append(*b, p...)
	*b = (*b)[max(0, len(*b)-maxStderr):]
	return len(p), nil
}
