package run

import "belay/internal/text"

// Obstacle is a cause of a failure that is not the change: the sandbox, the machine, or tests that already failed.
type Obstacle struct {
	Kind ObstacleKind `json:"kind"`
	Name string       `json:"name,omitempty"` // the port, path or tests
}

// ObstacleKind says what was in the way.
type ObstacleKind string

// The kinds of obstacle.
const (
	NeedsPort    ObstacleKind = "port"    // a service on the host's loopback
	NeedsRead    ObstacleKind = "read"    // a path outside the repository
	NeedsWrite   ObstacleKind = "write"   // write access to one
	NeedsSocket  ObstacleKind = "socket"  // a Unix socket of the host's
	NeedsCopy    ObstacleKind = "copy"    // an ignored file of the checkout
	NeedsNetwork ObstacleKind = "network" // another host

	Killed       ObstacleKind = "killed"       // a signal from outside ended it
	DiskFull     ObstacleKind = "disk"         // a disk filled up under it
	WorktreeGone ObstacleKind = "worktree"     // its directory was deleted under it
	OldFailures  ObstacleKind = "old_failures" // only tests that fail on the base too failed
	SharedState  ObstacleKind = "shared_state" // the base passed earlier, and fails now
)

// String says what the command needs.
func (o Obstacle) String() string {
	name := text.Line(o.Name)
	switch o.Kind {
	case Killed:
		return "a signal killed it, as happens when memory runs out"
	case DiskFull:
		return "a disk is full; free some space"
	case WorktreeGone:
		return "its worktree was deleted while it ran"
	case SharedState:
		return "it passed without the change earlier, and fails without it now, so a service or directory that checks share has changed, perhaps by this change's doing; reset that"
	case OldFailures:
		return "fails only in tests that fail without the change too: " + name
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
	return "it needs the network, which checks never have: have a setup command in belay.toml fetch what is missing. " +
		"Setup has the network on the base, and for a step with network: true"
}
