// Package mcp serves the engine over the Model Context Protocol. It has no
// rules of its own, and takes nothing that a model says as the user's consent.
package mcp

import (
	"context"
	_ "embed"
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/internal/consent"
	"belay/internal/engine"
	"belay/internal/install"
	"belay/internal/problem"
)

//go:embed instructions.md
var instructions string

type server struct {
	protocol  *sdk.Server
	dir       string
	ctx       context.Context // ends when Serve returns
	calls     sync.WaitGroup  // those that outlast a request
	suspended sync.Map        // *exchange, by the token that resumes it
}

// Serve answers one client until it hangs up. Calls are about the repository
// at dir unless they name another. Runs that they started go on afterwards.
func Serve(ctx context.Context, dir string, in io.Reader, out io.Writer) error {
	serving, stop := context.WithCancel(ctx)
	s := &server{dir: dir, ctx: serving}
	defer s.calls.Wait()
	defer stop()

	options := &sdk.ServerOptions{Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}}}
	offered := !consent.Supervised()
	if offered {
		options.Instructions = instructions
	}
	s.protocol = sdk.NewServer(&sdk.Implementation{Name: "belay", Version: install.Version}, options)
	if offered {
		s.addPlanTools()
		s.addRunTools()
		s.addFollowUpTools()
		s.addPullRequestTools()
		s.addInspectTools()
		s.addWorkflowTools()
	}
	reader, closes := in.(io.ReadCloser)
	if !closes {
		reader = io.NopCloser(in)
	}
	err := s.protocol.Run(serving, &sdk.IOTransport{Reader: reader, Writer: nopWriteCloser{out}})
	if err == nil || errors.Is(err, io.EOF) || ctx.Err() != nil {
		return nil
	}
	return problem.New(problem.Broken, "the MCP connection ended: %w", err)
}

type nopWriteCloser struct{ io.Writer }

func (nopWriteCloser) Close() error { return nil }

// effect is what a tool may do, which clients use to decide whether to ask first.
type effect int

const (
	reads     effect = iota
	changes          // it writes, but nothing is lost
	fetches          // it is like changes, and may also read from a forge
	discards         // work is undone or overwritten
	publishes        // work leaves this machine, and may replace what was pushed before
)

func (e effect) annotations() *sdk.ToolAnnotations {
	return &sdk.ToolAnnotations{ReadOnlyHint: e == reads, DestructiveHint: new(e == discards || e == publishes), OpenWorldHint: new(e == fetches || e == publishes)}
}

// cwdArg is the argument that every tool takes.
type cwdArg struct {
	Cwd string `json:"cwd,omitempty" jsonschema:"a directory in the repository; default: the server's own"`
}

func (p cwdArg) dir() string { return p.Cwd }

// target names a run.
type target struct {
	cwdArg
	Run string `json:"run,omitempty" jsonschema:"run id or prefix; default: the latest"`
}

// call is one use of a tool, with an engine of its own.
type call struct {
	engine *engine.Engine
	elicit elicitor // nil if the client cannot ask its user
	dir    string
}

// file resolves an argument that names a file. The server's own directory may be another.
func (c call) file(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(c.dir, path)
}

// add offers a tool.
func add[In interface{ dir() string }, Out any](s *server, name string, e effect, about string, do func(call, context.Context, In) (Out, error)) {
	schema := schemaOf[In]()
	tool := &sdk.Tool{Name: name, Description: about, InputSchema: schema, Annotations: e.annotations()}
	s.protocol.AddTool(tool, func(ctx context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		in, err := parse[In](req.Params.Arguments, schema)
		if err != nil {
			return failed(err), nil
		}
		return s.runCall(ctx, req, func(ctx context.Context, elicit elicitor) *sdk.CallToolResult {
			c, err := s.open(ctx, in.dir())
			if err != nil {
				return failed(err)
			}
			defer c.engine.Close()
			if elicit != nil {
				c.elicit, c.engine.Ask = elicit, elicit.ask
			}
			c.engine.NotifyOfStops(os.Stderr)
			out, err := do(c, ctx, in)
			if err != nil {
				return failed(err)
			}
			return succeeded(out)
		}), nil
	})
}

func (s *server) open(ctx context.Context, cwd string) (call, error) {
	dir := call{dir: s.dir}.file(filepath.Clean(cwd))
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return call{}, problem.New(problem.Usage, "cwd must be a directory, and %q is none", dir)
	}
	e, err := engine.Open(ctx, dir)
	if p, ok := errors.AsType[*problem.Error](err); ok && cwd == "" && len(p.Next) == 1 && p.Next[0] == "git init" {
		err = problem.New(p.Kind, "%w; if the project is elsewhere, give its path as cwd", p.Cause).Then(p.Next...)
	}
	return call{engine: e, dir: dir}, err
}
