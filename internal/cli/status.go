package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/run"
	"belay/internal/view"
)

func (a *app) statusCommand() *cobra.Command {
	return a.reading(&cobra.Command{Use: "status [RUN]", Short: "Say where a run stands, and what to type next"},
		func(_ context.Context, _ *engine.Engine, r *run.Run) error { return a.showStatus(r) })
}

func (a *app) showStatus(r *run.Run) error {
	v := a.view(r)
	if a.json {
		return show(a, v.Status(), nil)
	}
	_, err := io.WriteString(a.out, view.Status(v, a.style))
	return err
}
