package main

import (
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// byTools takes a new branch through MCP. A tool that works in the background is timed until its run is finalized.
func (b *life) byTools() error {
	if err := b.newBranch(); err != nil {
		return err
	}
	return b.serve(func(session *sdk.ClientSession) error {
		call := func(name string, args toolArgs) func() error { return b.tool(session, "", name, args).work }
		stopped := func() error {
			for {
				if err := call("belay_status", toolArgs{Wait: 200})(); err != nil || !strings.Contains(b.out.String(), `"state":"running"`) {
					return err
				}
			}
		}
		finalized := all(stopped, call("belay_finalize", toolArgs{}), stopped)
		timed := func(name string, args toolArgs, then func() error, checks ...func() error) func() error {
			c := b.tool(session, "", name, args)
			return b.timed(c.name, all(c.work, then), checks...)
		}
		added := b.file("amended")
		return inOrder(
			timed("belay_gate", toolArgs{Rev: b.branch, Checks: []string{lifeCheck}}, finalized, b.finalizedWith(b.commits)),
			timed("belay_amend", toolArgs{Text: writeTask + added, Scope: []string{"src"}}, finalized, b.finalizedWith(b.commits+1)),
			b.moveMain,
			timed("belay_rebase", toolArgs{}, finalized, b.finalizedWith(b.commits+1), b.contains(b.branch, "main")),
			timed("belay_status", toolArgs{}, nil, b.printed("finalized")),
			timed("belay_show", toolArgs{Part: "diff"}, nil, b.printed("+good")),
			timed("belay_receipt", toolArgs{}, nil, b.printed("Receipt")),
			call("belay_amend", toolArgs{Text: askTask}), stopped,
			timed("belay_answer", toolArgs{Text: writeTask + b.file("answered")}, nil),
			call("belay_resume", toolArgs{}), finalized, b.finalizedWith(b.commits+2),
			timed("belay_pr", toolArgs{}, nil, b.printed(`"created":true`), b.pushed),
			b.moveMain,
			timed("belay_finalize", toolArgs{Merge: true}, stopped, b.merged),
		)
	})
}
