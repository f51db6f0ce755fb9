package journal

import (
	"errors"
	"os"

	"github.com/ncruces/go-sqlite3"
)

// lacksSharedMemory reports that the file system cannot map the index of the write-ahead log,
// as on some network folders and on WSL's view of Windows drives.
func lacksSharedMemory(err error) bool {
	return errors.Is(err, sqlite3.IOERR_SHMMAP) || errors.Is(err, sqlite3.IOERR_SHMOPEN) || errors.Is(err, sqlite3.IOERR_SHMLOCK)
}

// leaveWAL folds any write-ahead log into the file, and has it use a rollback journal from then on.
// With an exclusive lock, SQLite keeps the log's index in its own memory.
func leaveWAL(path string) error {
	conn, err := sqlite3.OpenFlags(uri(path, "modeof", path), sqlite3.OPEN_READWRITE|sqlite3.OPEN_URI)
	if err != nil {
		return err
	}
	if err = conn.BusyTimeout(lockTimeout); err == nil {
		err = conn.Exec("PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = DELETE")
	}
	return errors.Join(err, conn.Close())
}

// usesRollback reads from the file's header that it has no write-ahead log.
func usesRollback(path string) bool {
	const writeVersionAt, rollbackVersion = 18, 1
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	var version [1]byte
	_, err = file.ReadAt(version[:], writeVersionAt)
	return err == nil && version[0] == rollbackVersion
}
