package cli

import (
	"github.com/spf13/cobra"

	"belay/internal/consent"
	"belay/internal/engine"
	"belay/internal/plugin"
	"belay/internal/problem"
)

func (a *app) hookCommand() *cobra.Command {
	return &cobra.Command{
		Use: "hook", Short: "Note a Codex sub-agent's start or stop; the plugin's hooks run this", Hidden: true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			event, err := plugin.ReadHook(a.in)
			if err != nil || consent.Supervised() {
				return err
			}
			// Codex runs hooks everywhere, and where belay cannot work there is no run to tell.
			a.engine, _ = engine.Open(cmd.Context(), event.Dir)
			if a.engine == nil {
				return nil
			}
			if err := a.engine.NoteSubagent(event.Agent, event.Type, event.Started()); err != nil {
				return problem.New(problem.Broken, "%w", err) // no other exit code is harmless to Codex
			}
			return nil
		},
	}
}
