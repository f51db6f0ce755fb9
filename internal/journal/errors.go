package journal

import (
	"errors"
	"fmt"
	"syscall"

	"github.com/ncruces/go-sqlite3"

	"belay/internal/problem"
	"belay/internal/text"
)

var (
	// ErrExists means that a run's id is taken.
	ErrExists = errors.New("a run with this id exists")
	// ErrNoRuns means that the journal is empty.
	ErrNoRuns = errors.New("this repository has no runs yet")
)

// BrokenError reports the first record of a run that was changed or is missing. Its kind is Integrity.
type BrokenError struct {
	Run string
	Seq int64
}

func (e *BrokenError) Error() string { return e.Unwrap().Error() }

func (e *BrokenError) Unwrap() error {
	run := text.Line(e.Run)
	return problem.New(problem.Integrity, "the journal of run %s does not verify: record %d was changed or is missing", run, e.Seq).
		Then("belay explain "+run, "belay repair "+run)
}

func unknownRun(run string) error {
	return problem.New(problem.Usage, "there is no run %q", run).Then("belay runs")
}

// userError turns a failure of storage into a message for the user, and lets other errors through.
func (j *Journal) userError(err error) error {
	if _, worded := errors.AsType[*problem.Error](err); worded {
		return err
	}
	var code sqlite3.ErrorCode
	switch fromSQLite := errors.As(err, &code); {
	case code == sqlite3.FULL, errors.Is(err, sqlite3.IOERR_SHMSIZE), errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return problem.New(problem.Broken, "cannot write the journal %s: the disk is full. Earlier records are safe; free some space", j.path).
			Then("belay resume")
	case code == sqlite3.CORRUPT, code == sqlite3.NOTADB, code == sqlite3.ERROR:
		return problem.New(problem.Integrity, "the journal %s is damaged (%w). Restore it from a copy, or move it away to start afresh; runs' branches are kept", j.path, err)
	case code == sqlite3.BUSY:
		return problem.New(problem.Broken, "another program has kept the journal %s locked for %s; close it and try again", j.path, text.Duration(lockTimeout))
	case fromSQLite:
		return fmt.Errorf("cannot use the journal %s: %w", j.path, err)
	}
	return err
}
