// Package journal stores each run as a hash chain of records in one SQLite
// file, which any number of goroutines and processes may use at once.
package journal

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/ncruces/go-sqlite3"

	"belay/internal/problem"
)

const fileName = "journal.db"

// Journal is an open journal. Its methods are safe for concurrent use.
type Journal struct {
	path     string
	readOnly bool

	mu       sync.Mutex
	db       *database   // nil while a read-only journal has nothing to read
	unlocked fs.FileInfo // if db reads without locks, the state of the file when it was opened
	closed   bool
}

// Open opens the journal in dir, creating both if need be.
func Open(dir string) (*Journal, error) {
	j := &Journal{path: filepath.Join(dir, fileName)}
	var err error
	if j.db, err = openWriter(j.path); err != nil {
		return nil, j.userError(err)
	}
	return j, nil
}

// OpenReadOnly opens the journal in dir without writing or creating anything.
// A missing journal has no runs. What others write later is seen.
func OpenReadOnly(dir string) (*Journal, error) {
	j := &Journal{path: filepath.Join(dir, fileName), readOnly: true}
	if err := j.view(func(*database) error { return nil }); err != nil {
		return nil, errors.Join(err, j.Close())
	}
	return j, nil
}

// Close releases the journal. The last writer to close folds the write-ahead log into the file.
func (j *Journal) Close() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.closed = true
	return j.userError(j.disconnect())
}

// Backup copies the journal, as it is at one instant, to a new private file.
func (j *Journal) Backup(path string) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	if err := createPrivate(path); err != nil {
		return fmt.Errorf("cannot create the journal's backup: %w", err)
	}
	err = j.view(func(db *database) error { return db.conn.Backup("main", uri(path, "modeof", path)) })
	if err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

// Policy is the repository's policy, or "" if none was set.
func (j *Journal) Policy() (policy string, err error) {
	err = j.view(func(db *database) error {
		return db.query(`SELECT value FROM settings WHERE name = 'policy'`, func(row *sqlite3.Stmt) {
			policy = row.ColumnText(0)
		})
	})
	return policy, err
}

// SetPolicy stores the repository's policy durably.
func (j *Journal) SetPolicy(policy string) error {
	return j.write(true, func(db *database) error {
		return db.exec(`INSERT OR REPLACE INTO settings VALUES ('policy', ?)`, policy)
	})
}

// write runs change in a transaction that excludes every other writer.
func (j *Journal) write(durable bool, change func(*database) error) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.closed || j.readOnly {
		return problem.New(problem.Broken, "the journal %s is not open for writing", j.path)
	}
	if err := j.db.setDurable(durable); err != nil {
		return j.userError(err)
	}
	return j.userError(j.db.transact("BEGIN IMMEDIATE", change))
}

// view runs read on one consistent state of the journal. If there is no journal, read
// is not called. If a writer appears during a read without locks, read is called again.
func (j *Journal) view(read func(*database) error) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.closed {
		return problem.New(problem.Broken, "the journal %s is closed", j.path)
	}
	for {
		var err error
		if j.db == nil {
			j.db, j.unlocked, err = openReader(j.path)
		}
		if j.db != nil {
			err = j.db.transact("BEGIN", read)
		}
		if j.unlocked == nil || stillUnwritten(j.path, j.unlocked) {
			return j.userError(err)
		}
		if err := j.disconnect(); err != nil {
			return j.userError(err)
		}
	}
}

func (j *Journal) disconnect() error {
	db := j.db
	j.db, j.unlocked = nil, nil
	if db == nil {
		return nil
	}
	return db.close()
}
