//go:build !linux

package execserver

import "net"

// withQuickAcks changes nothing, because only Linux has the option.
func withQuickAcks(l net.Listener) net.Listener { return l }
