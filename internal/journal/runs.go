package journal

import (
	"errors"
	"slices"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"belay/internal/problem"
	"belay/internal/text"
)

// Create starts a run's chain, or returns ErrExists. It reaches the disk with the next durable Update.
func (j *Journal) Create(run string, first ...Entry) (added []Record, err error) {
	err = j.write(false, func(db *database) error {
		err := db.exec(`INSERT INTO runs (id, seq, hash) VALUES (?, 0, '')`, run)
		if errors.Is(err, sqlite3.CONSTRAINT) {
			return ErrExists
		} else if err != nil {
			return err
		}
		added, err = db.appendEntries(run, Head{}, first)
		return err
	})
	if err != nil {
		return nil, err
	}
	return added, nil
}

// Update shows decide the records that follow after, and appends the entries
// that it returns, with no other writer in between. If decide fails, nothing
// is appended and its error is returned. It must not call the journal.
// What a durable update appends is on the disk, with all before it, on return.
func (j *Journal) Update(run string, after Head, durable bool, decide func(missed []Record) ([]Entry, error)) (added []Record, err error) {
	err = j.write(durable, func(db *database) error {
		missed, head, err := db.read(run, after)
		if err != nil {
			return err
		}
		entries, err := decide(missed)
		if err != nil {
			return err
		}
		added, err = db.appendEntries(run, head, entries)
		return err
	})
	if err != nil {
		return nil, err
	}
	return added, nil
}

// Read gives the records that follow after, having verified that they chain
// from it to the run's stored head. On a break it gives those before the break,
// and a *BrokenError.
func (j *Journal) Read(run string, after Head) (records []Record, err error) {
	stored := false
	err = j.view(func(db *database) (err error) {
		stored = true
		records, _, err = db.read(run, after)
		return err
	})
	if err == nil && !stored {
		return nil, unknownRun(run)
	}
	return records, err
}

// ReadAll calls each with what Read gives for every run, newest first. It may call the journal.
func (j *Journal) ReadAll(each func(run string, records []Record, err error)) error {
	runs, err := j.Runs()
	for _, run := range runs {
		records, err := j.Read(run, Head{})
		each(run, records, err)
	}
	return err
}

// Truncate drops the records after keep, which must be a position in the part
// of the chain that verifies. Keeping nothing removes the run.
func (j *Journal) Truncate(run string, keep Head) error {
	return j.write(true, func(db *database) error {
		if err := db.exec(`DELETE FROM records WHERE run = ? AND seq > ?`, run, keep.Seq); err != nil {
			return err
		}
		if keep == (Head{}) {
			return db.exec(`DELETE FROM runs WHERE id = ?`, run)
		}
		if err := db.setHead(run, keep); err != nil {
			return err
		}
		_, _, err := db.read(run, Head{})
		return err
	})
}

// Runs lists the runs' ids, newest first.
func (j *Journal) Runs() ([]string, error) { return j.ids(`SELECT id FROM runs ORDER BY n DESC`) }

// Find names the run with this id, or else the only one whose id starts so, in any letter case. "" is the latest.
func (j *Journal) Find(prefix string) (string, error) {
	latest, err := j.ids(`SELECT id FROM runs ORDER BY n DESC LIMIT 1`)
	switch {
	case err != nil:
		return "", err
	case len(latest) == 0:
		return "", problem.New(problem.Usage, "%w", ErrNoRuns).Then(`belay run "GOAL"`, "belay demo")
	case prefix == "":
		return latest[0], nil
	}
	found, err := j.ids(`SELECT id FROM runs WHERE substr(id, 1, length(?1)) = ?1 COLLATE NOCASE ORDER BY n DESC`, prefix)
	whole := slices.IndexFunc(found, func(id string) bool { return strings.EqualFold(id, prefix) })
	switch {
	case err != nil:
		return "", err
	case slices.Contains(found, prefix):
		return prefix, nil
	case whole >= 0:
		return found[whole], nil
	case len(found) == 0:
		return "", unknownRun(prefix)
	case len(found) > 1:
		return "", problem.New(problem.Usage, "%q could mean %d runs: %s", prefix, len(found), text.List(found, 5)).Then("belay runs")
	}
	return found[0], nil
}

func (j *Journal) ids(sql string, args ...any) (ids []string, err error) {
	err = j.view(func(db *database) error {
		ids = nil
		return db.query(sql, func(row *sqlite3.Stmt) { ids = append(ids, row.ColumnText(0)) }, args...)
	})
	return ids, err
}
