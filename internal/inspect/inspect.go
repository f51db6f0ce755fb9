// Package inspect reads a run's changes, logs, results and receipts. It changes no run.
package inspect

import (
	"belay/internal/cleanroom"
	"belay/internal/config"
	"belay/internal/git"
	"belay/internal/proposal"
	"belay/internal/redact"
	"belay/internal/run"
	"belay/internal/runstore"
	"belay/internal/secrets"
	"belay/internal/workspace"
)

// Inspector reads the runs of one repository.
type Inspector struct {
	Repo     *git.Repo
	Settings *config.Settings
	Store    *runstore.Store
	Pool     *workspace.Pool
	Secrets  *secrets.Finder

	// These are for running a receipt's checks again.
	Proposer *proposal.Proposer
	Rooms    *cleanroom.Host
	Started  func(cleanroom.Progress)
}

// Redactor knows a run's secrets.
func (in *Inspector) Redactor(r *run.Run) *redact.Redactor {
	return in.Secrets.Redactor(r.Contract.Base, r.Contract.Copy)
}
