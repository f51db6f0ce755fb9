package journal

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"time"

	"github.com/ncruces/go-sqlite3"
)

// Entry is something to record.
type Entry struct {
	Kind string
	Body json.RawMessage
}

// Record is an entry in its place in a run's chain. Seq counts from 1, and Body is the entry's, byte for byte.
type Record struct {
	Seq  int64
	Time time.Time
	Kind string
	Body json.RawMessage
	Hash string
}

// Head is a position in a chain. The zero Head is before the first record.
type Head struct {
	Seq  int64
	Hash string
}

// Head is the position just after r.
func (r Record) Head() Head { return Head{Seq: r.Seq, Hash: r.Hash} }

// digest is the hex SHA-256 of six netstrings: the run's id, the previous hash
// (empty at first), seq, the time in Unix nanoseconds, kind and body.
func (r Record) digest(run, previous string) string {
	sum := sha256.New()
	for _, field := range [][]byte{
		[]byte(run), []byte(previous), fmt.Append(nil, r.Seq), fmt.Append(nil, r.Time.UnixNano()), []byte(r.Kind), r.Body,
	} {
		sum.Write(fmt.Appendf(nil, "%d:", len(field)))
		sum.Write(field)
		sum.Write([]byte{','})
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// read gives the records after a position that verify, and the position that they reach.
// A record verifies if it has the next number and its hash covers the one before it. That cannot
// reveal records cut from the end, so the chain must also end at the head stored in the runs table.
func (db *database) read(run string, after Head) (good []Record, at Head, err error) {
	var stored *Head
	err = db.query(`SELECT seq, hash FROM runs WHERE id = ?`, func(row *sqlite3.Stmt) {
		stored = &Head{Seq: row.ColumnInt64(0), Hash: row.ColumnText(1)}
	}, run)
	if err != nil {
		return nil, after, err
	}
	at, intact := after, true
	err = db.query(`SELECT seq, time, kind, body, hash FROM records WHERE run = ? AND seq > ? ORDER BY seq`, func(row *sqlite3.Stmt) {
		r := Record{
			Seq:  row.ColumnInt64(0),
			Time: time.Unix(0, row.ColumnInt64(1)).UTC(),
			Kind: row.ColumnText(2),
			Body: row.ColumnBlob(3, nil),
			Hash: row.ColumnText(4),
		}
		intact = intact && r.Seq == at.Seq+1 && r.Hash == r.digest(run, at.Hash)
		if intact {
			good, at = append(good, r), r.Head()
		}
	}, run, after.Seq)
	switch {
	case err != nil:
		return good, at, err
	case stored == nil && intact && at.Seq == 0:
		return nil, at, unknownRun(run)
	case stored == nil || !intact || stored.Seq > at.Seq:
		return good, at, &BrokenError{Run: run, Seq: at.Seq + 1}
	case *stored != at:
		// Records beyond the stored head do not count, nor does a last one whose hash differs from it.
		first := max(min(stored.Seq+1, at.Seq), 1)
		return good[:max(first-1-after.Seq, 0)], at, &BrokenError{Run: run, Seq: first}
	}
	return good, at, nil
}

// appendEntries appends entries to a chain that ends at head.
func (db *database) appendEntries(run string, head Head, entries []Entry) ([]Record, error) {
	if len(entries) == 0 {
		return nil, nil
	}
	added := make([]Record, len(entries))
	for i, entry := range entries {
		r := Record{Seq: head.Seq + 1, Time: time.Now().UTC(), Kind: entry.Kind, Body: entry.Body}
		r.Hash = r.digest(run, head.Hash)
		err := db.exec(`INSERT INTO records VALUES (?, ?, ?, ?, ?, ?)`, run, r.Seq, r.Time.UnixNano(), r.Kind, string(r.Body), r.Hash)
		if err != nil {
			return nil, err
		}
		added[i], head = r, r.Head()
	}
	return added, db.setHead(run, head)
}

func (db *database) setHead(run string, head Head) error {
	return db.exec(`INSERT INTO runs (id, seq, hash) VALUES (?1, ?2, ?3) ON CONFLICT (id) DO UPDATE SET seq = ?2, hash = ?3`,
		run, head.Seq, head.Hash)
}
