package e2e

import (
	"bytes"
	"slices"

	"github.com/ncruces/go-sqlite3"

	"belay/internal/journal"
)

// editJournal runs a statement on the journal, as a person with sqlite3 would.
func editJournal(ts *script, _ bool, args []string) {
	conn, err := sqlite3.Open(ts.MkAbs(".git/belay/journal.db"))
	ts.Check(err)
	defer conn.Close()
	ts.Check(conn.Exec(args[0]))
	if conn.Changes() == 0 {
		ts.Fatalf("no row changed")
	}
}

// rewriteJournal replaces a text in the latest run's last event of a kind, and gives the chain fresh hashes from there.
func rewriteJournal(ts *script, _ bool, args []string) {
	j, err := journal.Open(ts.MkAbs(".git/belay"))
	ts.Check(err)
	defer j.Close()
	id, err := j.Find("")
	ts.Check(err)
	records, err := j.Read(id, journal.Head{})
	ts.Check(err)
	for i, r := range slices.Backward(records) {
		if r.Kind != args[0] || !bytes.Contains(r.Body, []byte(args[1])) {
			continue
		}
		records[i].Body = bytes.ReplaceAll(r.Body, []byte(args[1]), []byte(args[2]))
		ts.Check(j.Truncate(id, records[i-1].Head()))
		_, err = j.Update(id, records[i-1].Head(), true, func([]journal.Record) (entries []journal.Entry, _ error) {
			for _, r := range records[i:] {
				entries = append(entries, journal.Entry{Kind: r.Kind, Body: r.Body})
			}
			return entries, nil
		})
		ts.Check(err)
		return
	}
	ts.Fatalf("no event matches")
}
