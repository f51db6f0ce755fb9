package journal

import (
	"errors"
	"fmt"

	"github.com/ncruces/go-sqlite3"
)

// database is one SQLite connection with its prepared statements.
type database struct {
	conn     *sqlite3.Conn
	prepared map[string]*sqlite3.Stmt
	rollback bool // it has no write-ahead log, so only a durable commit is safe
}

func (db *database) close() error {
	var err error
	for _, stmt := range db.prepared {
		err = errors.Join(err, stmt.Close())
	}
	return errors.Join(err, db.conn.Close())
}

// setDurable chooses whether commits reach the disk before they return. Those
// that do not still survive the death of the process, and never damage the file.
func (db *database) setDurable(durable bool) error {
	if durable || db.rollback {
		return db.conn.Exec("PRAGMA synchronous = FULL")
	}
	return db.conn.Exec("PRAGMA synchronous = NORMAL")
}

func (db *database) transact(begin string, work func(*database) error) (err error) {
	if err := db.exec(begin); err != nil {
		return err
	}
	defer func() {
		if !db.conn.GetAutocommit() {
			if failed := db.exec("ROLLBACK"); err == nil {
				err = failed
			}
		}
	}()
	if err := work(db); err != nil {
		return err
	}
	return db.exec("COMMIT")
}

func (db *database) exec(sql string, args ...any) error {
	return db.query(sql, func(*sqlite3.Stmt) {}, args...)
}

// query calls each for every row. An argument is an int64 or a string.
func (db *database) query(sql string, each func(row *sqlite3.Stmt), args ...any) (err error) {
	stmt, ok := db.prepared[sql]
	if !ok {
		if stmt, _, err = db.conn.Prepare(sql); err != nil {
			return err
		}
		db.prepared[sql] = stmt
	}
	for i, arg := range args {
		switch arg := arg.(type) {
		case int64:
			err = stmt.BindInt64(i+1, arg)
		case string:
			err = stmt.BindText(i+1, arg)
		default:
			err = fmt.Errorf("cannot store a %T", arg)
		}
		if err != nil {
			return err
		}
	}
	for stmt.Step() {
		each(stmt)
	}
	return stmt.Reset() // repeats the error that ended the rows
}
