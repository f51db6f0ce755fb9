//go:build !linux

package sandbox

import (
	"errors"
	"iter"
	"net"
	"os"
)

// Only Linux gives a sandbox a loopback of its own, so only there are ports forwarded.

func socketPair() (own, child *os.File, err error) { return nil, nil, errors.ErrUnsupported }

func sendListeners([]int) error { return errors.ErrUnsupported }

func receiveListeners(*os.File) iter.Seq[net.Listener] { return func(func(net.Listener) bool) {} }
