package engine

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"belay/internal/problem"
	"belay/internal/proc"
	"belay/internal/run"
)

// DriveCommand is the hidden command by which belay starts a detached driver. It calls TakeOver.
const DriveCommand = "drive-detached"

// detach journals leave to drive, starts a process that outlives this one, and waits until it drives.
func (l *ledger) detach(ctx context.Context, grant *run.Granted) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(l.e.logDir(l.id), 0o700); err != nil {
		return err
	}
	path := filepath.Join(l.e.logDir(l.id), "detached.txt")
	errors, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer errors.Close()
	if err := l.record(grant); err != nil {
		return err
	}
	l.e.host.DropSpares() // for the driver to take
	exited, err := proc.Detach(proc.Cmd{Args: []string{self, DriveCommand, l.id}, Dir: l.e.Repo.Root, Stderr: errors})
	if err != nil {
		return err
	}
	gone := false
	err = l.e.Await(ctx, l.r, func(r *run.Run) bool {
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
	if err != nil || l.r.Grant == nil {
		return err
	}
	said, _ := os.ReadFile(path) // it may have died without a word
	return problem.New(problem.Broken, "the detached process did not start: %s", strings.TrimSpace(string(said))).Then("belay resume " + l.id)
}

// TakeOver drives a run on the leave that a detaching command journaled.
func (e *Engine) TakeOver(ctx context.Context, id string) error {
	l, err := e.open(ctx, id)
	if err != nil {
		return err
	}
	grant := l.r.Grant
	if grant == nil {
		return problem.New(problem.Usage, "nothing has asked for run %s to be driven", l.id).Then("belay resume " + l.id + " --detach")
	}
	e.Yes = grant.Yes
	return l.launch(ctx, grant.By, Order{Bounds: grant.Bounds})
}
