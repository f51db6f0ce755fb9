// Package runstore loads runs from the journal, checks them against their
// signatures and branches, and appends to them.
package runstore

import (
	"errors"
	"path/filepath"
	"sync"

	"belay/internal/git"
	"belay/internal/journal"
	"belay/internal/run"
	"belay/internal/sign"
)

// Keys says where the user's signing key and trusted signers are.
type Keys struct {
	ConfigDir  string
	SigningKey string // "" is belay's own
}

// Store is one repository's runs. It is safe for concurrent use.
type Store struct {
	repo   *git.Repo
	keys   Keys
	signer func() (*sign.Signer, error)

	// OnEvent, if set, is called for each event that a Ledger applies. It runs with
	// that ledger locked, and so must not block. Set it before the first use.
	OnEvent func(r *run.Run, e run.Event)

	mu       sync.Mutex
	journal  *journal.Journal
	writable bool
	opened   []*journal.Journal
}

// New opens nothing yet.
func New(repo *git.Repo, keys Keys) *Store {
	load := func() (*sign.Signer, error) { return sign.Load(keys.ConfigDir, keys.SigningKey) }
	return &Store{repo: repo, keys: keys, signer: sync.OnceValues(load)}
}

// Dir holds the journal, the logs and the locks.
func (s *Store) Dir() string { return filepath.Join(s.repo.CommonDir, "belay") }

// LogDir holds a run's logs.
func (s *Store) LogDir(id string) string { return filepath.Join(s.Dir(), "logs", id) }

// Signer is the user's signing key. Belay's own is made at first use.
func (s *Store) Signer() (*sign.Signer, error) { return s.signer() }

// Trusted lists the keys whose signatures the user accepts.
func (s *Store) Trusted() (sign.Signers, error) {
	return sign.Trusted(s.keys.ConfigDir, s.keys.SigningKey)
}

// Trust adds a key to those.
func (s *Store) Trust(principal, key string) error {
	return sign.Trust(s.keys.ConfigDir, principal, key)
}

// Reader gives the journal without creating or changing anything.
func (s *Store) Reader() (*journal.Journal, error) { return s.open(false) }

// Writer gives the journal, and creates it if need be.
func (s *Store) Writer() (*journal.Journal, error) { return s.open(true) }

func (s *Store) open(write bool) (*journal.Journal, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.journal != nil && (s.writable || !write) {
		return s.journal, nil
	}
	open := journal.OpenReadOnly
	if write {
		open = journal.Open
	}
	j, err := open(s.Dir())
	if err != nil {
		return nil, err
	}
	// An earlier reader may still be in use, so it stays open until Close.
	s.journal, s.writable, s.opened = j, write, append(s.opened, j)
	return j, nil
}

// Close closes the journal. A later call opens it again.
func (s *Store) Close() (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, j := range s.opened {
		err = errors.Join(err, j.Close())
	}
	s.journal, s.opened = nil, nil
	return err
}
