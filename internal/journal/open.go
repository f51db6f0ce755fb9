package journal

import (
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3"

	"belay/internal/problem"
)

const (
	// format is kept in SQLite's user_version, which is 0 until the tables exist.
	format      = 1
	lockTimeout = time.Minute
)

//go:embed schema.sql
var schema string

func openWriter(path string) (*database, error) {
	if err := createPrivate(path); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("cannot create the journal: %w", err)
	}
	db, err := connectWriter(path, true)
	if lacksSharedMemory(err) {
		if err = leaveWAL(path); err == nil {
			db, err = connectWriter(path, false)
		}
	}
	return db, err
}

// connectWriter makes the tables if they are missing, and then with a write-ahead log if wal is set.
func connectWriter(path string, wal bool) (*database, error) {
	db, ready, err := connect(path, sqlite3.OPEN_READWRITE, "modeof", path)
	if err != nil {
		return nil, err
	}
	if !ready {
		err = db.initialize(wal)
	}
	if err != nil {
		return nil, errors.Join(err, db.close())
	}
	db.rollback = usesRollback(path)
	// The index of the log holds no records, and modeof does not reach it. On some systems it is not a file.
	_ = os.Chmod(path+"-shm", 0o600)
	return db, nil
}

// openReader gives no database if nothing was ever stored.
//
// SQLite creates a log and its index even to read. When there is no log, and
// so no writer, the file is read as immutable instead, and unlocked describes it.
// What was read counts only while stillUnwritten holds.
//
// A file with a rollback journal is always read under a lock, and opened so that
// SQLite can undo a transaction that a crash left half written.
func openReader(path string) (db *database, unlocked fs.FileInfo, err error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, nil
	} else if err != nil {
		return nil, nil, fmt.Errorf("cannot read the journal: %w", err)
	}
	mode, option, value := sqlite3.OPEN_READONLY, "modeof", path
	if usesRollback(path) {
		mode = sqlite3.OPEN_READWRITE
	} else if stillUnwritten(path, info) {
		unlocked, option, value = info, "immutable", "1"
	}
	db, ready, err := connect(path, mode, option, value)
	if err == nil && !ready {
		return nil, unlocked, db.close()
	}
	return db, unlocked, err
}

func stillUnwritten(path string, was fs.FileInfo) bool {
	if _, err := os.Lstat(path + "-wal"); !errors.Is(err, fs.ErrNotExist) {
		return false
	}
	now, err := os.Stat(path)
	return err == nil && now.Size() == was.Size() && now.ModTime().Equal(was.ModTime())
}

// connect opens the file, and says whether its tables exist.
func connect(path string, mode sqlite3.OpenFlag, option, value string) (db *database, ready bool, err error) {
	conn, err := sqlite3.OpenFlags(uri(path, option, value), mode|sqlite3.OPEN_URI)
	if err != nil {
		return nil, false, err
	}
	db = &database{conn: conn, prepared: map[string]*sqlite3.Stmt{}}
	var version int
	if err = conn.BusyTimeout(lockTimeout); err == nil {
		err = db.query("PRAGMA user_version", func(row *sqlite3.Stmt) { version = row.ColumnInt(0) })
	}
	if err == nil && version > format {
		if log, statErr := os.Stat(path + "-wal"); statErr == nil && log.Size() > 0 {
			_, _ = conn.Config(sqlite3.DBCONFIG_NO_CKPT_ON_CLOSE, true) // leave the newer belay's log as it is
		}
		err = problem.New(problem.Broken, "the journal %s was written by a newer belay (format %d; this one reads %d)",
			path, version, format).Then("belay update")
	}
	if err != nil {
		return nil, false, errors.Join(err, db.close())
	}
	return db, version == format, nil
}

// initialize may run in several processes at once.
func (db *database) initialize(wal bool) error {
	// Changing the mode upgrades a read lock, for which SQLite does not wait.
	for start := time.Now(); wal; time.Sleep(time.Millisecond) {
		err := db.conn.Exec("PRAGMA journal_mode = WAL")
		if err == nil {
			break
		}
		if !errors.Is(err, sqlite3.BUSY) || time.Since(start) > lockTimeout {
			return err
		}
	}
	if err := db.setDurable(false); err != nil {
		return err
	}
	return db.transact("BEGIN IMMEDIATE", func(db *database) error {
		return db.conn.Exec(fmt.Sprintf("%s PRAGMA user_version = %d", schema, format))
	})
}

func createPrivate(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}

func uri(path, option, value string) string {
	return "file:" + escape(path) + "?" + option + "=" + escape(value)
}

// escape differs from url.QueryEscape in that SQLite does not read + as a space.
func escape(s string) string {
	return strings.ReplaceAll(url.QueryEscape(s), "+", "%20")
}
