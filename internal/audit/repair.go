package audit

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"belay/internal/consent"
	"belay/internal/git"
	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/runstore"
)

// keptDir is where, among a run's refs, a repair keeps what it displaces.
const keptDir = "kept/"

// Repaired is what a repair did, and how the run stands after it.
type Repaired struct {
	Actions []string    `json:"actions"` // none if the run verified already
	Backup  string      `json:"backup,omitempty"`
	Kept    []string    `json:"kept,omitempty"` // refs
	After   Explanation `json:"after"`
}

// Repair makes a run verify again. It loses no commit, and never creates a gate.
func (a *Auditor) Repair(ctx context.Context, name string) (Repaired, error) {
	done := Repaired{Actions: []string{}}
	x, err := a.examine(ctx, name, false)
	if err != nil {
		return done, err
	}
	if len(x.found) == 0 {
		done.After = x.explanation()
		return done, nil
	}
	if x.damaged {
		return x.replaceJournal(ctx)
	}
	unlock, err := a.Store.Ledger(x.r).Lock(ctx)
	if err != nil {
		return done, err
	}
	defer unlock()
	if x, err = a.examine(ctx, x.r.ID, true); err != nil {
		return done, err
	}
	if len(x.found) == 0 { // a driver was between two writes
		done.After = x.explanation()
		return done, nil
	}
	if done, err = x.repair(ctx); err != nil || len(x.r.Events) == 0 {
		return done, err
	}
	if x, err = a.examine(ctx, x.r.ID, true); err != nil {
		return done, err
	}
	done.After = x.explanation()
	return done, nil
}

// confirm refuses what cannot be repaired, and asks about the rest.
func (x *examination) confirm(ctx context.Context, question string) (by string, actions []string, err error) {
	q := consent.Question{Text: question, Command: x.repairCommand()}
	if !x.repairable() {
		return "", nil, problem.New(problem.Integrity, "run %s cannot be repaired: %s", x.r.ID, x.found[0].What).Then(x.nextCommand())
	}
	if x.checkedOut != "" {
		return "", nil, runstore.CheckedOutError(x.r.Branch, x.checkedOut).Then(x.nextCommand())
	}
	for _, d := range x.found {
		if d.Repair != "" {
			actions, q.Details = append(actions, d.Repair), append(q.Details, "Found: "+d.What, "  Fix: "+d.Repair)
		}
	}
	if len(x.keys) > 0 {
		q.Text = "Trust that key, and repair run " + x.r.ID + "?"
		q.NoFlag = "or add the line that `belay key` prints for its owner to allowed_signers in belay's settings directory"
		q.Details = append(q.Details, "Compare the fingerprint with what `belay key` prints for its owner. A key is trusted for every run and receipt.")
	}
	grant, err := x.consent.Get(ctx, consent.Person, q)
	return grant.By, actions, err
}

// repair writes in an order that leaves a repair which was cut short safe to run again.
func (x *examination) repair(ctx context.Context) (done Repaired, err error) {
	r := x.r
	by, actions, err := x.confirm(ctx, "Repair run "+r.ID+"?")
	if err != nil {
		return done, err
	}
	j, err := x.store.Writer()
	if err != nil {
		return done, err
	}
	stamp := backupStamp()
	done = Repaired{Actions: actions, Backup: filepath.Join(x.backupDir(), "journal-"+stamp+".db")}
	if err := j.Backup(done.Backup); err != nil {
		return done, err
	}
	if done.Kept, err = x.moveRefs(ctx, stamp); err != nil {
		return done, err
	}
	for _, key := range x.keys {
		if err := x.store.Trust("signer-of-"+r.ID, key); err != nil {
			return done, err
		}
	}
	if x.cut != nil {
		if err := j.Truncate(r.ID, *x.cut); err != nil || x.cut.Seq == 0 {
			done.After = Explanation{Run: r.ID, Verifies: true, Differences: []Difference{}, Next: []string{"belay runs"}}
			return done, err
		}
	}
	return done, x.store.Ledger(run.New(r.ID)).DecideDurably(func(now *run.Run) ([]run.Body, error) {
		bodies := append(x.events, &run.Repaired{By: by, Actions: actions, Lost: x.lost, Logs: x.logs})
		undone, _ := bodies[0].(*run.RolledBack)
		switch {
		case now.Driver != nil: // a process that is gone
			bodies = append([]run.Body{&run.Stopped{}}, bodies...)
		case now.Stop != nil && now.Stop.Exit != problem.Integrity && now.Stop.Reason != "" && undone == nil:
			bodies = append(bodies, now.Stop) // what held the run still does
		}
		if undone != nil {
			undone.By = by
		}
		return bodies, nil
	})
}

// moveRefs keeps and restores refs in one transaction, which fails if any has moved since it was examined.
func (x *examination) moveRefs(ctx context.Context, stamp string) (kept []string, err error) {
	var updates []git.RefUpdate
	for name, id := range x.keep {
		kept = append(kept, x.r.Ref(keptDir+stamp+"/"+name))
		updates = append(updates, git.RefUpdate{Name: kept[len(kept)-1], New: id})
	}
	for ref, id := range x.restore {
		updates = append(updates, git.RefUpdate{Name: ref, New: id, Old: x.refs[ref]})
	}
	if _, moves := x.restore[x.r.BranchRef()]; moves { // the question may have been open for long
		where, err := x.repo.CheckedOut(ctx, x.r.BranchRef())
		if err != nil {
			return nil, err
		}
		if where != "" {
			return nil, runstore.CheckedOutError(x.r.Branch, where).Then(x.repairCommand())
		}
	}
	slices.Sort(kept)
	return kept, x.repo.UpdateRefs(ctx, updates...)
}

// replaceJournal moves a database that cannot be read out of the way.
func (x *examination) replaceJournal(ctx context.Context) (done Repaired, err error) {
	if _, done.Actions, err = x.confirm(ctx, "Start an empty journal?"); err != nil {
		return done, err
	}
	if err := x.store.RequireNoneDriven(); err != nil {
		return done, err
	}
	_ = x.store.Close() // It is known to be damaged.
	if err := os.MkdirAll(x.backupDir(), 0o700); err != nil {
		return done, err
	}
	done.Backup = filepath.Join(x.backupDir(), "damaged-"+backupStamp()+".db")
	for _, suffix := range []string{"-wal", "-shm", ""} {
		if err := os.Rename(x.journalFile()+suffix, done.Backup+suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return done, err
		}
	}
	done.After = Explanation{Verifies: true, Differences: []Difference{}, Next: []string{"git branch --list 'belay/*'", "belay run GOAL"}}
	return done, nil
}

func (x *examination) journalFile() string { return filepath.Join(x.store.Dir(), "journal.db") }

func (x *examination) backupDir() string { return filepath.Join(x.store.Dir(), "backups") }

func backupStamp() string { return time.Now().UTC().Format("20060102-150405.000") }

func (x *examination) latestBackup() string {
	backups, _ := os.ReadDir(x.backupDir()) // there may be none
	for _, backup := range slices.Backward(backups) {
		if name := backup.Name(); strings.HasPrefix(name, "journal-") && strings.HasSuffix(name, ".db") {
			return filepath.Join(x.backupDir(), name)
		}
	}
	return ""
}
