//go:build !linux

package sandbox

import (
	"context"
	"errors"

	"belay/internal/proc"
)

func startNamespace(context.Context, proc.Cmd, []string, []string) (wait func() error, err error) {
	return nil, errors.New("bubblewrap runs only on Linux")
}
