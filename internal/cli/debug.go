package cli

import (
	"log/slog"
	"os"
	"path/filepath"

	"belay/internal/problem"
)

const debugVariable = "BELAY_DEBUG"

// startTrace appends log/slog's debug records to the file that BELAY_DEBUG names, if it is set.
// The file stays open until the process ends.
func startTrace() error {
	path := os.Getenv(debugVariable)
	if path == "" {
		return nil
	}
	// A detached driver starts in another directory, and must find the same file.
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return problem.New(problem.Usage, "%s must name a file that belay can write: %w", debugVariable, err)
	}
	slog.SetDefault(slog.New(slog.NewTextHandler(file, &slog.HandlerOptions{Level: slog.LevelDebug})).With("pid", os.Getpid()))
	return os.Setenv(debugVariable, path)
}
