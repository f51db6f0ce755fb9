package cleanroom

import (
	"context"
	"slices"

	"belay/internal/detect"
	"belay/internal/plan"
	"belay/internal/run"
	"belay/internal/sandbox"
	"belay/internal/text"
)

// downloadCase is what decides which downloads a setup needs.
type downloadCase struct {
	onBase        bool // the files are the base's
	approved      bool
	setupOnline   bool
	sameManifests bool // as the base's
	logins        bool // the downloads may use the user's logins, and there are some
}

// needed picks the downloads to run. Those that may have logins come first,
// since the others run a package's code, which could leave a program for them to run.
func (c downloadCase) needed(all []detect.Download) []detect.Download {
	var first, rest []detect.Download
	for _, d := range all {
		switch {
		case !c.onBase && c.sameManifests && d.Cached: // The base's setup has fetched it.
		case c.setupOnline && !c.logins: // Setup can fetch it itself.
		case d.Logins:
			first = append(first, d)
		case c.approved && c.sameManifests: // It runs the code of packages, so the user must have chosen them.
			rest = append(rest, d)
		}
	}
	return slices.Concat(first, rest)
}

// download fetches dependencies into the cache, where setup cannot do that
// itself: because it is to run offline, or because a registry needs the user's logins.
// It gives the first download that failed, if any.
//
// No code that an agent wrote may have the network. So a download sees the base's
// files, with only those changes that are pure data, such as a lock file's.
func (w *Worktree) download(ctx context.Context, t Target, policy sandbox.Policy, read *inputs) (failure *run.CheckResult, err error) {
	e := w.env
	changes, err := e.host.repo.Changes(ctx, e.terms.Base, t.files())
	if err != nil {
		return nil, err
	}
	unapproved, err := e.unapprovedManifests(ctx, t, changes)
	if err != nil {
		return nil, err
	}
	if len(unapproved) > 0 && len(e.terms.Downloads) > 0 {
		e.announce(Progress{Who: t.Who, Setup: true, Command: "download nothing new for " + text.List(unapproved, 3) + ", which --scope does not list by its exact path"})
	}
	var changed, code []string
	for _, c := range changes {
		changed = append(changed, c.Path)
		if !detect.IsManifest(c.Path) || c.Symlink() || slices.Contains(unapproved, c.Path) {
			code = append(code, c.Path)
		}
	}
	c := downloadCase{
		onBase: t.files() == e.terms.Base, approved: !e.terms.Unapproved,
		setupOnline: e.setupIsOnline(t), sameManifests: len(code) == len(changed),
	}
	// A changed manifest could send a login to another host, so only the base's own may have them.
	c.logins = c.approved && c.sameManifests && sandbox.HasLogins(e.host.repo.Root)
	downloads := c.needed(e.terms.Downloads)
	if len(downloads) == 0 {
		return nil, nil
	}
	if err := w.Pooled.Restore(ctx, e.terms.Base, code); err != nil {
		return nil, err
	}
	e.announce(Progress{Who: t.Who, Setup: true, Command: "download dependencies"})
	policy.Network, policy.Logins = true, c.logins
	err = w.recordingReads(read, func() (err error) {
		failure, err = e.runDownloads(ctx, downloads, policy)
		return err
	})
	if err != nil {
		return nil, err
	}
	// A download may have rewritten a lock file, so every changed path is put back.
	return failure, w.Pooled.Restore(ctx, t.files(), changed)
}

// runDownloads goes on after a failure, since setup may do without what one of them fetches.
func (e *Env) runDownloads(ctx context.Context, downloads []detect.Download, policy sandbox.Policy) (failure *run.CheckResult, err error) {
	for _, d := range downloads {
		own := policy
		own.Logins = policy.Logins && d.Logins
		if err := e.confiner.Prepare(own); err != nil {
			return nil, err
		}
		result, err := e.execute(ctx, "download", plan.Check{Run: d.Run}, own, nil)
		if err == nil && own.Logins {
			err = own.RemoveLogins()
		}
		if err != nil {
			return nil, err
		}
		if failure == nil && !result.Passed {
			failure = &result
		}
	}
	return failure, nil
}
