package engine

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"belay/internal/config"
	"belay/internal/detect"
	"belay/internal/git"
	"belay/internal/proposal"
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
	made.Notes = append([]string{}, proposal.MissingForSetup(e.Repo.Root, setup)...)
	return made, config.Init(e.Repo.Root, checks)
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
	if repo.Root != "" && slices.Contains([]string{
		"checks", "required", "allow", "format", "setup", "copy", "protected", "sensitive", "commit.signoff", "review.rules",
	}, key) {
		return config.RepoFile(repo.Root), nil
	}
	return config.UserFile()
}

// Root is the top of the checkout that contains dir, or "" outside a repository.
func Root(ctx context.Context, dir string) string {
	if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil { // the usual case needs no process
		if root, err := filepath.Abs(dir); err == nil {
			return root
		}
	}
	repo, err := git.Open(ctx, dir)
	if err != nil {
		return ""
	}
	return repo.Root
}
