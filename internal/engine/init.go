package engine

import (
	"context"
	"os"
	"slices"
	"strings"

	"belay/internal/check"
	"belay/internal/cleanroom"
	"belay/internal/config"
	"belay/internal/detect"
	"belay/internal/git"
	"belay/internal/text"
)

// Initialized is a new belay.toml, and what was detected for it.
type Initialized struct {
	File   string   `json:"file"`
	Checks []string `json:"checks"`
	Setup  []string `json:"setup"`
	Notes  []string `json:"notes"`
}

// Init writes a short belay.toml, unless there is one. It leaves setup unset, since
// what is detected depends on each run's scopes and checks.
func (e *Engine) Init() (Initialized, error) {
	files := detect.Dir(e.Repo.Root)
	checks, setup := detect.Checks(files), detect.Setup(files)
	made := Initialized{File: config.RepoFile(e.Repo.Root), Checks: append([]string{}, checks...), Setup: detect.Labels(setup)}
	made.Notes = e.lacking(setup)
	return made, config.Init(e.Repo.Root, checks)
}

// lacking warns of programs that setup would call in vain.
func (e *Engine) lacking(setup []string) []string {
	missing := check.Missing(strings.Join(setup, "\n"), e.Repo.Root, os.Environ())
	if len(missing) == 0 {
		return []string{}
	}
	return []string{"Setup needs " + text.List(missing, 5) + `, which is not on PATH. Install it, or: belay config set setup "COMMAND"`}
}

// ErrNoRepository is why Open fails outside a repository.
var ErrNoRepository = git.ErrNoRepository

// OpenAnywhere is Open for what also makes sense outside a repository: Models
// and Integrations. There, the engine has no Repo.
func OpenAnywhere(ctx context.Context, dir string) (*Engine, error) {
	if Root(ctx, dir) != "" {
		return Open(ctx, dir)
	}
	settings, err := config.Load(config.Repo{})
	if err != nil {
		return nil, err
	}
	return outside(settings)
}

func outside(settings config.Settings) (e *Engine, err error) {
	e = &Engine{Settings: settings, backends: map[string]*backend{}}
	e.Dirs, err = config.Dirs()
	e.host = cleanroom.NewHost(nil, nil, settings.Codex, e.hidden())
	return e, err
}

// SettingsRepo locates the settings of the repository that holds dir, if there is one.
func SettingsRepo(ctx context.Context, dir string) config.Repo {
	repo, err := openRepo(ctx, dir)
	if err != nil {
		return config.Repo{}
	}
	return settingsRepo(repo)
}

func settingsRepo(repo *git.Repo) config.Repo {
	return config.Repo{Root: repo.Root, CommonDir: repo.CommonDir}
}

// FileToSet is where a setting goes unless the user says: one that describes
// the project in its belay.toml, and any other in their own file.
func FileToSet(repo config.Repo, key string) (string, error) {
	if repo.Root != "" && slices.Contains([]string{"checks", "setup", "copy", "protected", "sensitive"}, key) {
		return config.RepoFile(repo.Root), nil
	}
	return config.UserFile()
}
