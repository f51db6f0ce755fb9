//go:build !linux

package sandbox

import (
	"context"
	"errors"
	"os"

	"belay/internal/proc"
)

func startNamespace(context.Context, proc.Cmd, []string, []string, func([]*os.File)) (wait func() error, err error) {
	return nil, errors.New("bubblewrap runs only on Linux")
}
