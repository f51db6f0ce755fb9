package engine

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"belay/internal/problem"
	"belay/internal/proc"
	"belay/internal/run"
	"belay/internal/runstore"
)

// DriveCommand is the hidden command by which belay starts a detached driver. It calls TakeOver.
const DriveCommand = "drive-detached"

// detach journals a grant, starts a process that outlives this one, and waits until it drives.
func (e *Engine) detach(ctx context.Context, l *runstore.Ledger, grant *run.Granted) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(e.store.LogDir(l.ID), 0o700); err != nil {
		return err
	}
	path := filepath.Join(e.store.LogDir(l.ID), "detached.txt")
	stderr, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer stderr.Close()
	grant.Bounds.Detached = true
	if err := l.Record(grant); err != nil {
		return err
	}
	e.rooms.DropSpares() // for the driver to take
	exited, err := proc.Detach(proc.Cmd{Args: []string{self, DriveCommand, l.ID}, Dir: e.Repo.Root, Stderr: stderr})
	if err != nil {
		return err
	}
	gone := false
	err = e.Await(ctx, l.Run(), func(r *run.Run) bool {
		if r.Grant == nil || gone {
			return true
		}
		select {
		case <-exited:
			gone = true // look once more, at all that it wrote
		default:
		}
		return false
	})
	if err != nil || l.Run().Grant == nil {
		return err
	}
	said, _ := os.ReadFile(path) // it may have died without a word
	return problem.New(problem.Broken, "the detached process did not start: %s", strings.TrimSpace(string(said))).Then("belay resume " + l.ID)
}

// TakeOver drives a run under the grant that a detaching command journaled.
func (e *Engine) TakeOver(ctx context.Context, id string) error {
	l, err := e.store.Open(ctx, id)
	if err != nil {
		return err
	}
	grant := l.Run().Grant
	if grant == nil {
		return problem.New(problem.Usage, "nothing has asked for run %s to be driven", l.ID).Then("belay resume " + l.ID + " --detach")
	}
	e.Yes = grant.Yes
	if err := e.preflight(ctx, l.Run()); err != nil {
		return err
	}
	return e.driveGranted(ctx, l, grant)
}
