package git

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
)

// object is what git cat-file gives for a name. It is the zero value for a missing one.
type object struct {
	id, kind string
	data     []byte
}

func (r *Repo) read(ctx context.Context, names []string) ([]object, error) {
	if len(names) == 0 {
		return nil, nil
	}
	if strings.Contains(strings.Join(names, ""), "\x00") {
		return nil, fmt.Errorf("a name with a NUL byte: %w", ErrNotFound)
	}
	if r.reader != nil {
		return r.reader.read(names)
	}
	out, err := r.git("cat-file", "--batch", "--buffer", "-z").input(terminated(names)).run(ctx)
	if err != nil {
		return nil, err
	}
	return parseObjects(bufio.NewReader(bytes.NewReader(out)), names)
}

// parseObjects reads one answer of git cat-file --batch for each name.
func parseObjects(answers *bufio.Reader, names []string) ([]object, error) {
	found := make([]object, len(names))
	for i, name := range names {
		header, err := answers.ReadString('\n')
		rest, missing := strings.CutPrefix(name+" missing\n", header) // A name may have line breaks.
		switch {
		case err != nil, strings.HasSuffix(header, " submodule\n"):
		case missing:
			_, err = answers.Discard(len(rest))
		default:
			found[i], err = parseObject(header, answers)
		}
		if err != nil {
			return nil, fmt.Errorf("git cannot read %q: %w", name, err)
		}
	}
	return found, nil
}

func parseObject(header string, answers io.Reader) (o object, err error) {
	var size uint
	if _, err := fmt.Sscan(header, &o.id, &o.kind, &size); err != nil {
		return o, fmt.Errorf("it answered %q", header)
	}
	data := make([]byte, size+1) // A line break follows the content.
	_, err = io.ReadFull(answers, data)
	o.data = data[:size:size]
	return o, err
}

// objectReader is one git cat-file process that answers many requests, one at a time.
type objectReader struct {
	mu      sync.Mutex
	names   io.Writer
	answers *bufio.Reader
	broken  error // after this, the answers no longer match the requests
}

// ForManyReads gives the same repository, which reads objects through one process until stop is called.
func (r *Repo) ForManyReads(ctx context.Context) (_ *Repo, stop func(), err error) {
	input, names, err := os.Pipe()
	if err != nil {
		return nil, nil, fmt.Errorf("cannot make a pipe to git: %w", err)
	}
	answers, output := io.Pipe()
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		c := r.git("cat-file", "--batch", "-z")
		c.pipe, c.stdout = input, output
		_, _ = output.CloseWithError(c.do(ctx)), input.Close()
	})
	many := *r
	many.reader = &objectReader{names: names, answers: bufio.NewReader(answers)}
	return &many, func() {
		cancel()
		_, _ = names.Close(), answers.Close()
		running.Wait()
	}, nil
}

func (o *objectReader) read(names []string) ([]object, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.broken != nil {
		return nil, o.broken
	}
	// Git answers as it reads, so a long list would fill both pipes. If the write fails, so does the read.
	go func() { _, _ = o.names.Write(terminated(names)) }()
	found, err := parseObjects(o.answers, names)
	o.broken = err
	return found, err
}
