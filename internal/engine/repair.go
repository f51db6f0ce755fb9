package engine

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"belay/internal/git"
	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/sign"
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
func (e *Engine) Repair(ctx context.Context, name string) (Repaired, error) {
	done := Repaired{Actions: []string{}}
	x, err := e.examine(ctx, name, false)
	if err != nil {
		return done, err
	}
	if len(x.found) == 0 {
		done.After = x.explanation()
		return done, nil
	}
	if x.damaged {
		return x.startAfresh(ctx)
	}
	unlock, err := (&ledger{e: e, id: x.r.ID, r: x.r}).lock(ctx)
	if err != nil {
		return done, err
	}
	defer unlock()
	if x, err = e.examine(ctx, x.r.ID, true); err != nil {
		return done, err
	}
	if len(x.found) == 0 { // a driver was between two writes
		done.After = x.explanation()
		return done, nil
	}
	if done, err = x.mend(ctx); err != nil || len(x.r.Events) == 0 {
		return done, err
	}
	if x, err = e.examine(ctx, x.r.ID, true); err != nil {
		return done, err
	}
	done.After = x.explanation()
	return done, nil
}

// agree refuses what cannot be mended, and asks about the rest.
func (x *exam) agree(ctx context.Context, question string) (by string, actions []string, err error) {
	q := Question{Text: question, Command: x.repairCommand()}
	if !x.mendable() {
		return "", nil, problem.New(problem.Integrity, "run %s cannot be repaired: %s", x.r.ID, x.found[0].What).Then(x.wayOut())
	}
	if x.checkedOut != "" {
		return "", nil, errCheckedOut(x.r.Branch, x.checkedOut).Then(x.wayOut())
	}
	for _, d := range x.found {
		if d.Repair != "" {
			actions, q.Details = append(actions, d.Repair), append(q.Details, "Found: "+d.What, "  Fix: "+d.Repair)
		}
	}
	if len(x.keys) > 0 {
		q.Text = "Trust that key, and repair run " + x.r.ID + "?"
		q.Details = append(q.Details, "Compare the fingerprint with what `belay key` prints for its owner. A key is trusted for every run and receipt.")
	}
	by, err = x.consent(ctx, person, q)
	return by, actions, err
}

// mend writes in an order that leaves a repair which was cut short safe to run again.
func (x *exam) mend(ctx context.Context) (done Repaired, err error) {
	r := x.r
	by, actions, err := x.agree(ctx, "Repair run "+r.ID+"?")
	if err != nil {
		return done, err
	}
	j, err := x.writer()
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
		if err := sign.Trust(x.Dirs.Config, "signer-of-"+r.ID, key); err != nil {
			return done, err
		}
	}
	if x.cut != nil {
		if err := j.Truncate(r.ID, *x.cut); err != nil || x.cut.Seq == 0 {
			done.After = Explanation{Run: r.ID, Verifies: true, Differences: []Difference{}, Next: []string{"belay runs"}}
			return done, err
		}
	}
	return done, (&ledger{e: x.Engine, id: r.ID, r: run.New(r.ID)}).decide(true, func(now *run.Run) ([]run.Body, error) {
		bodies := append(x.events, &run.Mended{By: by, Actions: actions, Logs: x.logs})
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
func (x *exam) moveRefs(ctx context.Context, stamp string) (kept []string, err error) {
	var updates []git.RefUpdate
	for name, id := range x.keep {
		kept = append(kept, x.r.Ref(keptDir+stamp+"/"+name))
		updates = append(updates, git.RefUpdate{Name: kept[len(kept)-1], New: id})
	}
	for ref, id := range x.restore {
		updates = append(updates, git.RefUpdate{Name: ref, New: id, Old: x.refs[ref]})
	}
	if _, moves := x.restore[x.r.BranchRef()]; moves { // the question may have been open for long
		where, err := x.Repo.CheckedOut(ctx, x.r.BranchRef())
		if err != nil {
			return nil, err
		}
		if where != "" {
			return nil, errCheckedOut(x.r.Branch, where).Then(x.repairCommand())
		}
	}
	slices.Sort(kept)
	return kept, x.Repo.UpdateRefs(ctx, updates...)
}

// startAfresh moves a database that cannot be read out of the way.
func (x *exam) startAfresh(ctx context.Context) (done Repaired, err error) {
	if _, done.Actions, err = x.agree(ctx, "Start an empty journal?"); err != nil {
		return done, err
	}
	locks, _ := os.ReadDir(filepath.Dir(x.lockFile("any"))) // with none, no run was ever driven
	for _, lock := range locks {
		if x.locked(lock.Name()) {
			return done, errDriven(run.New(lock.Name()))
		}
	}
	if x.journal != nil {
		_ = x.journal.Close() // it is known to be damaged
		x.journal = nil
	}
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

func (e *Engine) journalFile() string { return filepath.Join(e.stateDir(), "journal.db") }

func (e *Engine) backupDir() string { return filepath.Join(e.stateDir(), "backups") }

func backupStamp() string { return time.Now().UTC().Format("20060102-150405.000") }

func (e *Engine) latestBackup() string {
	backups, _ := os.ReadDir(e.backupDir()) // there may be none
	for _, backup := range slices.Backward(backups) {
		if name := backup.Name(); strings.HasPrefix(name, "journal-") && strings.HasSuffix(name, ".db") {
			return filepath.Join(e.backupDir(), name)
		}
	}
	return ""
}
