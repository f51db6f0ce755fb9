// Package tui is the dashboard: a live view of one run, with keys for what the
// engine can do to it. It never drives the run, so closing it stops nothing.
package tui

import (
	"context"
	"errors"
	"os"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"belay/internal/engine"
	"belay/internal/run"
)

// Watch shows r on the terminal until the user quits. It keeps r up to date.
func Watch(ctx context.Context, e *engine.Engine, r *run.Run) error {
	m := newModel(ctx, e, r)
	defer m.close()
	options := []tea.ProgramOption{tea.WithContext(ctx), tea.WithoutSignalHandler()}
	if os.Getenv("NO_COLOR") != "" { // the library would ignore a value such as "yes"
		options = append(options, tea.WithColorProfile(colorprofile.ASCII))
	}
	_, err := tea.NewProgram(m, options...).Run()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return errors.Join(err, m.err)
}
