package doctor

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"belay/internal/backends"
	"belay/internal/config"
	"belay/internal/fsutil"
	"belay/internal/git"
	"belay/internal/proposal"
	"belay/internal/sandbox"
	"belay/internal/sign"
	"belay/internal/text"
)

func (d *Doctor) gitChecks(ctx context.Context) []Check {
	version, err := git.Version(ctx)
	if err != nil {
		return []Check{failed("git", err)}
	}
	repository := skipped("repository", "this is not one")
	if d.Repo != nil {
		repository = passed("repository", "%s", d.Repo.Root)
		_, err := d.Repo.Head(ctx)
		if err = cmp.Or(err, d.Repo.Identity(ctx), d.Proposer.RoomForBranch(ctx)); err != nil {
			repository = failed("repository", err)
		}
	} else if !errors.Is(d.RepoErr, git.ErrNoRepository) {
		repository = failed("repository", d.RepoErr)
	}
	return []Check{passed("git", "%s", version), repository}
}

func (d *Doctor) settingsCheck() Check {
	if d.SettingsErr != nil {
		return failed("settings", d.SettingsErr, "correct that line, or: belay config unset KEY")
	}
	if key := d.Settings.SigningKey; key != "" { // belay's own is made at first use, which this is not
		if _, err := sign.Load(d.Dirs.Config, key); err != nil {
			return failed("settings", err, "belay config unset signing_key")
		}
	}
	if _, err := d.Store.Trusted(); err != nil {
		return failed("settings", err, "correct or remove that file")
	}
	user, _ := config.UserFile() // the settings were loaded from it
	files := []string{user}
	if d.Repo != nil {
		files = append(files, config.RepoFile(d.Repo.Root))
	}
	files = slices.DeleteFunc(files, func(file string) bool { _, err := os.Stat(file); return err != nil })
	return passed("settings", "%s", cmp.Or(strings.Join(files, ", "), "no files, so the defaults"))
}

func (d *Doctor) backendChecks(ctx context.Context) []Check {
	terms := proposal.Terms{Backend: cmp.Or(d.Settings.Backend, backends.Auto)}
	info, reviewer, err := d.Backends.Choose(ctx, terms.Backend)
	if err != nil {
		return []Check{failed("codex", err, "codex doctor"), skipped("models", "they need the backend")}
	}
	if info.Version == "" {
		info = reviewer
	}
	name, login := "codex", ", logged in"
	if info.Name == "acp" {
		name, login = "agent", ""
	} else if info.Custom {
		login = ", provider " + info.Provider
	}
	agents := passed(name, "%s through %s%s", info.Version, info.Name, login)
	if !info.Confines {
		agents.Detail += "; its agents are not confined"
		agents = agents.warns("belay config unset backend")
	}
	choices, err := d.Proposer.Models(ctx, terms)
	if err != nil {
		return []Check{agents, failed("models", err, "belay config")}
	}
	return []Check{agents, passed("models", "worker %s, reviewer %s",
		cmp.Or(choices.Roles.Worker.Name, "as the backend has it"), cmp.Or(choices.Roles.Reviewer.Name, "as the backend has it"))}
}

func (d *Doctor) sandboxCheck(ctx context.Context) Check {
	if d.Settings.Sandbox.Off {
		return passed("sandbox", "it is off: checks run with your own access").warns("belay config unset sandbox.off")
	}
	if _, err := sandbox.FindCodex(d.Settings.Codex); err != nil {
		return skipped("sandbox", "it needs Codex")
	}
	confiner, report, err := d.Rooms.Confiner(ctx, d.Settings.Sandbox)
	if err != nil {
		return failed("sandbox", err)
	}
	check := passed("sandbox", "%s starts, and confines reads, writes and the network", report.Confiner)
	if report.HostLoopback {
		check.Detail += ", but for this machine's loopback"
	}
	if !confiner.Overlays() {
		check.Detail += "; it has no overlay mounts, so dependencies and caches are copied"
	}
	return check
}

// runChecks examines every run as Explain does.
func (d *Doctor) runChecks(ctx context.Context) (found []Check) {
	const name = "runs"
	if d.Repo == nil {
		return []Check{skipped(name, "they belong to a repository")}
	}
	j, err := d.Store.Reader()
	var ids []string
	if err == nil {
		ids, err = j.Runs()
	}
	if err != nil {
		return []Check{failed(name, err, "belay explain")}
	}
	faults, err := d.Auditor.VerifyAll(ctx, ids)
	if err != nil {
		return []Check{failed(name, err)}
	}
	for i, err := range faults {
		if err != nil {
			found = append(found, failed(name, err, "belay explain "+ids[i]))
		}
	}
	if len(found) > 0 {
		return found
	}
	if len(ids) == 0 {
		return []Check{passed(name, "none yet")}
	}
	return []Check{passed(name, "%s verified, with refs and logs", text.Count(len(ids), "run"))}
}

// diskCheck measures belay's own files only when space is low, since that walks every repository's worktrees.
func (d *Doctor) diskCheck() Check {
	const low = 512 << 20
	dirs := []string{d.Dirs.Cache}
	if d.Repo != nil {
		dirs = append(dirs, d.Repo.CommonDir)
	}
	least := int64(-1)
	for _, dir := range dirs {
		if free, known := freeSpace(dir); known && (least < 0 || free < least) {
			least = free
		}
	}
	if least < 0 {
		return passed("disk", "its free space is not known")
	}
	check := passed("disk", "%s free", text.Size(least))
	if least >= low {
		return check
	}
	check.Detail += "; belay has " + text.Size(fsutil.Size(d.Dirs.Cache)) + " of worktrees and caches"
	if d.Repo != nil {
		check.Detail += ", and " + text.Size(fsutil.Size(d.Store.Dir())) + " of journal and logs"
	}
	return check.warns("belay clean")
}
