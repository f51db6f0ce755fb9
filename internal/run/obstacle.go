package run

import "belay/internal/text"

// Obstacle is something that a command needed, and that the sandbox kept from it.
type Obstacle struct {
	Kind ObstacleKind `json:"kind"`
	Name string       `json:"name,omitempty"` // the port or path
}

// ObstacleKind says what was needed.
type ObstacleKind string

// The kinds of obstacle.
const (
	NeedsPort    ObstacleKind = "port"    // a service on the host's loopback
	NeedsRead    ObstacleKind = "read"    // a path outside the repository
	NeedsWrite   ObstacleKind = "write"   // write access to one
	NeedsSocket  ObstacleKind = "socket"  // a Unix socket of the host's
	NeedsCopy    ObstacleKind = "copy"    // an ignored file of the checkout
	NeedsNetwork ObstacleKind = "network" // another host
)

// String says what the command needs.
func (o Obstacle) String() string {
	name := text.Line(o.Name)
	switch o.Kind {
	case NeedsPort:
		return "it needs the service on this machine's port " + name + ", which the sandbox reaches only with --port " + name
	case NeedsRead:
		return "it needs " + name + ", which the sandbox shows only if sandbox.readable lists it"
	case NeedsWrite:
		return "it writes to " + name + ", which the sandbox allows only if sandbox.writable lists it"
	case NeedsSocket:
		return "it needs the socket " + name + ", which the sandbox reaches only with sandbox.unix_sockets"
	case NeedsCopy:
		return "it needs " + name + ", which git ignores: have setup make it, or list it under copy"
	}
	return "it needs the network, which checks never have, and setup has only on the base or for a step with network: true"
}
