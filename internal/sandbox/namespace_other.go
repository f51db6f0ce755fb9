//go:build !linux

package sandbox

import (
	"context"
	"errors"
	"io"

	"belay/internal/proc"
)

func startNamespace(context.Context, proc.Cmd, []string, []string, func(io.Closer)) (wait func() error, err error) {
	return nil, errors.New("bubblewrap runs only on Linux")
}
