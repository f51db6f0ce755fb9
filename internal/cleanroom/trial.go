package cleanroom

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"belay/internal/fsutil"
	"belay/internal/plan"
	"belay/internal/run"
	"belay/internal/sandbox"
	"belay/internal/testreport"
	"belay/internal/text"
)

// trial is one run of a check, and what it said about its tests.
type trial struct {
	result     run.CheckResult
	report     testreport.Report
	verbose    bool   // variables were set to make its runner name every test
	unreadable string // what is wrong with its JUnit report, or ""
}

// ended reports that the check ran to its own end, so that its exit code and its tests are a verdict.
func (t trial) ended() bool {
	r := t.result
	return !r.InSetup && !r.TimedOut && r.Obstacle == nil && len(r.Modified) == 0
}

// visit is a stay in the room on one subject. A check may use what earlier ones of the same visit built.
type visit struct {
	room   *Room
	on     Subject
	policy sandbox.Policy
	label  string // shown before each command
	quiet  bool   // its commands are not announced
}

func (r *Room) visit(ctx context.Context, on Subject, label string) (*visit, error) {
	policy, err := r.enter(ctx, on, false)
	if err != nil {
		return nil, err
	}
	return &visit{room: r, on: on, policy: policy, label: label}, nil
}

// try runs a check. With verbose, a known runner is made to name every test.
func (v *visit) try(ctx context.Context, c plan.Check, verbose bool) (t trial, err error) {
	r, e, policy := v.room, v.room.env, v.policy
	if !v.quiet {
		e.announce(Progress{Who: r.who, Command: v.label + c.Run})
	}
	if verbose {
		// The sandbox's GOFLAGS already holds what `go env -w` stored.
		extra, err := e.verbosity(ctx, c, policy)
		if err != nil {
			return t, err
		}
		policy.Env, t.verbose = slices.Concat(policy.Env, extra), len(extra) > 0
	}
	if err := e.confiner.Prepare(policy); err != nil {
		return t, err
	}
	v.policy.KeepWrites = true // A later check may need what this one builds among the dependencies.
	r.w.Pooled.Disturb()
	if err := removeReports(r.w.Pooled.Dir, c.Report); err != nil {
		return t, err
	}
	parser := testreport.NewParser(e.output.Redactor.String(e.confiner.Path(policy)))
	if t.result, err = e.execute(ctx, "check", c, policy, parser); err != nil {
		return t, err
	}
	t.result.Tree, t.result.Base, t.result.Setup, t.result.BorrowedSetup = v.on.Tree, v.on.Base, e.setupDigest(), r.borrowedSetup(v.on)
	if !fsutil.IsDir(r.w.Pooled.Dir) {
		t.result.Passed, t.result.Obstacle = false, &run.Obstacle{Kind: run.WorktreeGone}
		return t, nil
	}
	t.report = parser.Report()
	if c.Report != "" {
		report, err := readReports(r.w.Pooled.Dir, c.Report)
		t.report = report.Redacted(e.output.Redactor.String)
		if err != nil {
			t.unreadable = text.Clip(text.Line(e.output.Redactor.String(err.Error())), 300)
		}
	}
	if t.result.Modified, err = r.w.Pooled.Modified(ctx); len(t.result.Modified) > 0 {
		t.result.Passed = false
	}
	return t, err
}

// verbosity gives the variables that make a check's runner name every test.
func (e *Env) verbosity(ctx context.Context, c plan.Check, policy sandbox.Policy) ([]string, error) {
	if c.Report != "" {
		return nil, nil
	}
	base, err := e.host.commits.Get(ctx, e.terms.Base)
	if err != nil || !testreport.StartsRunner(c.Run, base.Files) {
		return nil, err
	}
	return testreport.Env(c.Run, e.confiner.Environ(policy), base.Files), nil
}

// removeReports deletes the files that a check's report key names, so that only what it writes is read.
func removeReports(dir, glob string) error {
	if glob == "" {
		return nil
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	files, err := testreport.ReportFiles(root.FS(), glob)
	for _, file := range files {
		err = errors.Join(err, root.Remove(file))
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot remove the old reports %s: %w", glob, err)
	}
	return nil
}

func readReports(dir, glob string) (testreport.Report, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return testreport.Report{}, err
	}
	defer root.Close()
	report, err := testreport.ReadJUnit(root.FS(), glob)
	if err != nil {
		return report, fmt.Errorf("belay cannot %w", err)
	}
	if !report.Recognized() {
		return report, fmt.Errorf("it wrote no report at %s", glob)
	}
	return report, nil
}
