package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/internal/proc"
)

func benchMCP(l *lab) error {
	agents := l.size(2000)
	crowd, err := l.crowd(agents)
	if err != nil {
		return err
	}
	s := crowd.site
	return s.serve(func(session *sdk.ClientSession) error {
		tool := s.tool(session, fmt.Sprintf(`"done":%d`, agents), "belay_status", toolArgs{})
		text, asJSON := s.belayCommand("finalized", "status"), s.belayCommand("finalized", "status", "--json")
		f := field{tool, text, asJSON}
		if err := inOrder(f.race(l.roundsOr(9)), tool.untimed); err != nil {
			return err
		}
		l.section("Status over MCP (`mcp`)", "Of a run of %s, from a server that is already up. The reply has %s bytes.", crowd.name, count(s.out.Len()))
		l.results(f)
		l.target("MCP status of "+crowd.name+": size", "under 8,000 bytes", count(s.out.Len())+" bytes", s.out.Len() < 8000)
		l.faster("MCP status of "+crowd.name, tool, text, 1)
		return nil
	})
}

// serve connects to belay mcp for the length of use.
func (s *site) serve(use func(*sdk.ClientSession) error) error {
	serverIn, requests, err := os.Pipe()
	if err != nil {
		return err
	}
	replies, serverOut, err := os.Pipe()
	if err != nil {
		return err
	}
	c := s.command(s.belay, "mcp")
	c.Stdin, c.Stdout = serverIn, serverOut
	server, err := proc.Start(s.ctx, c)
	serverIn.Close()
	serverOut.Close()
	if err != nil {
		return err
	}
	client := sdk.NewClient(&sdk.Implementation{Name: "bench", Version: "1"}, &sdk.ClientOptions{
		ElicitationHandler: func(context.Context, *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
			return &sdk.ElicitResult{Action: "accept", Content: map[string]any{"approve": true}}, nil
		},
	})
	session, err := client.Connect(s.ctx, &sdk.IOTransport{Reader: replies, Writer: requests}, nil)
	if err == nil {
		err = errors.Join(use(session), session.Close())
	}
	requests.Close()
	return errors.Join(err, server.Wait())
}

type toolArgs struct {
	Part   string   `json:"part,omitempty"`
	Agent  string   `json:"agent,omitempty"`
	Rev    string   `json:"rev,omitempty"`
	Text   string   `json:"text,omitempty"`
	Checks []string `json:"checks,omitempty"`
	Scope  []string `json:"scope,omitempty"`
	Wait   int      `json:"wait,omitempty"`
	Merge  bool     `json:"merge,omitempty"`
}

// tool is a call whose reply must contain want.
func (s *site) tool(session *sdk.ClientSession, want, name string, args toolArgs) *contender {
	label := "MCP `" + name + "`"
	if args.Part != "" {
		label += ", " + args.Part
	}
	if args.Merge {
		label += ", merge"
	}
	return &contender{name: label, site: s, check: s.printed(want), work: func() error {
		result, err := session.CallTool(s.ctx, &sdk.CallToolParams{Name: name, Arguments: args})
		if err != nil {
			return err
		}
		s.out.Reset()
		for _, content := range result.Content {
			if text, ok := content.(*sdk.TextContent); ok {
				s.out.WriteString(text.Text)
			}
		}
		if result.IsError {
			return errors.New(s.tail())
		}
		return nil
	}}
}
