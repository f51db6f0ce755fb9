package cli

import (
	"context"

	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/text"
)

func (a *app) initCommand() *cobra.Command {
	return a.yesFlag(a.jsonFlag(&cobra.Command{
		Use:   "init",
		Short: "Write a belay.toml with the checks that belay detects",
		Long:  "Write a short belay.toml at the repository's root, unless there is one. Belay works without it.",
		Args:  cobra.NoArgs,
		RunE: a.withEngine(func(_ context.Context, e *engine.Engine, _ []string) error {
			made, err := e.Init()
			if err != nil {
				return err
			}
			return show(a, made, func() string {
				words := "Wrote " + text.Line(made.File) + "\n"
				for _, command := range made.Setup {
					words += "  setup  " + text.Line(command) + "  (detected for each run)\n"
				}
				for _, command := range made.Checks {
					words += "  check  " + text.Line(command) + "\n"
				}
				for _, note := range made.Notes {
					words += text.Line(note) + "\n"
				}
				if len(made.Checks) == 0 {
					return words + "No tests were detected.\nNext: belay config set checks \"COMMAND\"\n"
				}
				return words + "Next: belay run \"GOAL\"\n"
			})
		}),
	}))
}
