package audit

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"belay/internal/git"
	"belay/internal/run"
	"belay/internal/runstore"
	"belay/internal/text"
)

// checkObjects looks for the commits that an unfinished run builds on. Steps that lost theirs are undone.
func (x *examination) checkObjects(ctx context.Context) error {
	r := x.r
	if !r.IsOpen() {
		return nil
	}
	needs := func(s *run.Step) []git.Hash {
		switch a := s.Last(); {
		case s.Gate != nil:
			return []git.Hash{s.Gate.Commit}
		case a != nil:
			return []git.Hash{a.Base, a.Commit}
		}
		return nil
	}
	commits := []git.Hash{r.Contract.Base}
	for _, s := range r.Steps {
		commits = append(commits, needs(s)...)
	}
	gone, err := x.repo.Absent(ctx, commits)
	if err != nil || len(gone) == 0 {
		return err
	}
	if gone[r.Contract.Base] {
		x.addDifference("objects", "", "git no longer has the commit that the run starts from, %s; fetch it from a copy, or cancel the run", r.Contract.Base.Short())
		x.baseMissing = true
		return nil
	}
	undone := &run.RolledBack{}
	broken := false
	for _, g := range r.Gates {
		broken = broken || gone[g.Commit]
		gone[g.Commit] = broken // a commit is of no use without its parent
	}
	var lost []string
	for _, s := range r.Steps {
		if slices.ContainsFunc(needs(s), func(commit git.Hash) bool { return gone[commit] }) {
			lost = append(lost, s.ID)
			undone.Steps = append(append(undone.Steps, s.ID), r.Plan().Dependents(s.ID)...)
		}
	}
	undone.Steps = slices.Compact(slices.Sorted(slices.Values(undone.Steps)))
	undone.Ops = r.OpsToRedo(undone.Steps)
	x.addDifference("objects", "undo "+text.List(undone.Steps, 5)+", to be done again", "git no longer has the commits of %s: %s", text.Count(len(lost), "step"), text.List(lost, 5))
	x.events = append(x.events, undone)
	// The copy's events stay those of the journal.
	events := slices.Clip(r.Events)
	r.Apply(run.Event{Body: undone})
	r.Events = events
	return nil
}

// checkBranch finds a branch that is not where the journal has it.
func (x *examination) checkBranch(ctx context.Context) error {
	r := x.r
	if x.baseMissing {
		return nil
	}
	if len(x.events) > 0 && r.BranchAt != "" {
		r.BranchAt = r.Tip()
	}
	err := runstore.VerifyBranchAt(r, x.refs[r.BranchRef()])
	stray, ok := errors.AsType[*runstore.StrayBranchError](err)
	if !ok {
		return err
	}
	to, repair := r.Tip(), "put the branch back at "+r.Tip().Short()
	if r.BranchAt == "" && len(r.Gates) == 0 {
		to, repair = "", "remove the branch until a step lands"
		x.addDifference("branch", repair, "its branch %s is at %s, but the journal has no gate", r.Branch, stray.Found.Short())
	} else {
		x.addDifference("branch", repair, "%v", stray)
	}
	if stray.Found != "" {
		x.keep["branch"] = stray.Found
		x.found[len(x.found)-1].Repair += ", and keep " + stray.Found.Short() + " under a ref"
	}
	x.restore[r.BranchRef()], x.events = to, append(x.events, &run.Moved{To: to})
	if x.checkedOut, err = x.repo.CheckedOut(ctx, r.BranchRef()); x.checkedOut != "" {
		x.found[len(x.found)-1].What += "; it is checked out in " + x.checkedOut
	}
	return err
}

// evidenceRefs gives what the journal says that each of the run's refs holds.
func evidenceRefs(r *run.Run) map[string]git.Hash {
	want := map[string]git.Hash{}
	for _, s := range r.Steps {
		for _, a := range s.Attempts {
			want[a.Ref] = a.Commit
			if a.Whole != "" {
				want[a.Ref+"-whole"] = a.Whole
			}
		}
	}
	if len(r.Gates) > 0 {
		want[r.Ref("tip")] = r.Tip()
	}
	if r.Finalized != nil && r.Finalized.Receipt != "" {
		want[r.Ref("receipt")] = r.Finalized.Receipt
	}
	return want
}

// checkRefs compares the refs under refs/belay/ with the journal.
func (x *examination) checkRefs(ctx context.Context) error {
	r, want := x.r, evidenceRefs(x.r)
	tip, finished := r.Ref("tip"), !r.IsOpen()
	_, movesBranch := x.restore[r.BranchRef()]
	gone, err := x.repo.Absent(ctx, nil, slices.Concat(slices.Collect(maps.Values(want)), slices.Collect(maps.Values(x.refs)))...)
	if err != nil {
		return err
	}
	for _, ref := range slices.Sorted(maps.Keys(want)) {
		id, found, essential := want[ref], x.refs[ref], ref == tip || ref == r.Ref("receipt")
		switch {
		case gone[id] && essential && finished:
			if !lossAccepted(r, id) {
				x.lost = append(x.lost, string(id))
				x.addDifference("objects", fmt.Sprintf("accept the loss of %s (%s)", ref, id.Short()), "git no longer has %s, which %s held; fetching that ref from a copy brings it back", id.Short(), ref)
			}
		case gone[id], found == id:
		case found == "" && finished && !essential: // belay clean removes these
		case ref == tip && movesBranch && found == r.BranchAt: // the landing that met the stray branch did not move it
			x.restore[ref] = id
		case ref == tip && (r.Live || found == r.BranchAt): // a step is landing, or was when its process died
		case found == "":
			x.addDifference("ref", "restore "+ref, "%s is gone", ref)
			x.restore[ref] = id
		case ref == tip && len(x.found) > 0 && (x.cut != nil || len(x.events) > 0):
			x.restore[ref] = id // it follows from what is undone
		default:
			x.addDifference("ref", "restore "+ref+", and keep "+found.Short()+" under another", "%s holds %s, but the journal has %s", ref, found.Short(), id.Short())
			x.restore[ref] = id
		}
	}
	// Whatever is overwritten is kept: by the repair, or by the work that is done again after a cut.
	for ref, found := range x.refs {
		name, ours := strings.CutPrefix(ref, r.Ref(""))
		_, replaced := x.restore[ref]
		forgotten := (x.cut != nil || ref == tip && len(x.events) > 0) && want[ref] == "" && !strings.HasPrefix(name, keptDir)
		if ours && (replaced || forgotten) {
			x.keep[name] = found
		}
		if ours && !replaced && (gone[found] || forgotten && !strings.HasPrefix(name, "rolled-back/") && !strings.HasSuffix(name, "-unfinished")) {
			x.restore[ref] = ""
		}
	}
	maps.DeleteFunc(x.keep, func(_ string, id git.Hash) bool { return gone[id] })
	return nil
}

// lossAccepted reports that an earlier repair accepted the loss of an object.
func lossAccepted(r *run.Run, id git.Hash) bool {
	return slices.ContainsFunc(r.Events, func(e run.Event) bool {
		repaired, ok := e.Body.(*run.Repaired)
		return ok && repaired.AcceptsLoss(id)
	})
}

func (x *examination) checkLogs(context.Context) (err error) {
	x.logs, err = x.store.ChangedLogs(x.r)
	var edited, gone []string
	for _, log := range x.logs {
		if log.SHA256 == "" {
			gone = append(gone, log.File)
		} else {
			edited = append(edited, log.File)
		}
	}
	disclosed := ", which the receipt will say"
	if x.r.Finalized != nil {
		disclosed = "; the signed receipt keeps the first digests"
	}
	if len(edited) > 0 {
		x.addDifference("log", "accept "+text.Count(len(edited), "edited log")+disclosed, "logs were edited: %s", text.List(edited, 5))
	}
	if len(gone) > 0 {
		x.addDifference("log", "accept the loss of "+text.Count(len(gone), "log")+disclosed, "logs are gone: %s", text.List(gone, 5))
	}
	return err
}
