package sandbox

import (
	"cmp"
	"context"

	"belay/internal/proc"
	"belay/internal/reap"
)

// unconfined is the Confiner for sandbox.off. Commands have the user's own access
// and HOME. Credentials are still left out of their environment, and they get
// their own caches and temporary directory.
type unconfined struct{}

func (unconfined) places(p Policy) places {
	at := ownPlaces(p)
	at.home = userHome()
	return at
}

func (unconfined) Name() string                { return Off }
func (unconfined) Overlays() bool              { return false }
func (unconfined) Reveals(Policy, string) bool { return true }
func (u unconfined) Path(p Policy) string      { return u.places(p).dir }
func (u unconfined) Home(p Policy) string      { return u.places(p).home }

func (u unconfined) Environ(p Policy) []string {
	p.Off, p.Network = true, true
	return p.environ(u.places(p))
}

func (u unconfined) Prepare(p Policy) error {
	p.Off = true
	return p.prepareScratch(u.places(p), false)
}

func (u unconfined) Start(ctx context.Context, p Policy, c Command) (wait func() error, err error) {
	if p.Throwaway {
		return nil, errNoOverlays
	}
	return reap.Start(ctx, proc.Cmd{
		Args: c.Args, Dir: cmp.Or(c.Dir, u.Path(p)), Env: u.Environ(p), Stdin: c.Stdin, Stdout: c.Stdout, Stderr: c.Stderr,
	})
}
