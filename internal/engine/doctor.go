package engine

import (
	"context"

	"belay/internal/config"
	"belay/internal/doctor"
)

// Doctor looks at all that a run from dir depends on. It works outside a repository, and with broken settings.
func Doctor(ctx context.Context, dir string, q doctor.Query, observe func(Update)) (doctor.Report, error) {
	repo, repoErr := openRepo(ctx, dir)
	var where config.Repo
	if repoErr == nil {
		where = settingsRepo(repo)
	}
	settings, settingsErr := config.Load(where)
	if settingsErr != nil {
		settings, _ = config.Load(config.Repo{}) // The user's own may still say where Codex is.
	}
	e, err := build(repo, settings, func(*Options) {})
	if err != nil {
		return doctor.Report{}, err
	}
	defer e.Close()
	defer e.feed.flush()
	e.Observe = observe
	d := doctor.Doctor{
		Repo: repo, RepoErr: repoErr, Settings: &e.Settings, SettingsErr: settingsErr, Dirs: e.Dirs,
		Store: e.store, Pool: e.pool, Rooms: e.rooms, Backends: e.backends, Commits: e.commits, Secrets: e.secrets,
		Proposer: e.proposer, Auditor: e.Audit(), Started: e.feed.started,
	}
	return d.Examine(ctx, q)
}
