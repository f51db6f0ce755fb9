package config

import (
	"os"
	"path/filepath"
	"strings"

	"belay/internal/problem"
)

// RepoFileName is the name of a repository's settings file, at its root.
const RepoFileName = "belay.toml"

// Paths are belay's own directories. They may not exist yet.
type Paths struct{ Config, Cache string }

// Dirs finds belay's directories: under the XDG variables, or else where the system keeps such things.
func Dirs() (Paths, error) {
	config, err := ownDir("XDG_CONFIG_HOME", os.UserConfigDir)
	if err != nil {
		return Paths{}, err
	}
	cache, err := ownDir("XDG_CACHE_HOME", os.UserCacheDir)
	return Paths{Config: config, Cache: cache}, err
}

func ownDir(variable string, standard func() (string, error)) (string, error) {
	if dir := os.Getenv(variable); filepath.IsAbs(dir) {
		return filepath.Join(dir, "belay"), nil
	}
	dir, err := standard()
	if err != nil {
		return "", problem.New(problem.Broken, "cannot tell where to keep belay's files: %w", err)
	}
	return filepath.Join(dir, "belay"), nil
}

// UserFile is the path of the user's settings.
func UserFile() (string, error) {
	dir, err := ownDir("XDG_CONFIG_HOME", os.UserConfigDir)
	if err != nil {
		return "", err
	}
	return filepath.Join(dir, "config.toml"), nil
}

// RepoFile is the path of a repository's settings.
func RepoFile(root string) string { return filepath.Join(root, RepoFileName) }

// Repo locates a repository's settings. The zero value stands for no repository.
type Repo struct {
	Root      string // the top of the checkout
	CommonDir string // the git directory that all its worktrees share
}

// LocalFile is the path of the user's settings for this repository alone. No clone carries it.
func (r Repo) LocalFile() string { return filepath.Join(r.CommonDir, "belay", "config.toml") }

// Files lists the settings files that apply, each overriding those before it.
func (r Repo) Files() ([]string, error) {
	user, err := UserFile()
	if r.Root == "" {
		return []string{user}, err
	}
	return []string{user, RepoFile(r.Root), r.LocalFile()}, err
}

func isRepoFile(file string) bool { return filepath.Base(file) == RepoFileName }

func expandHome(path string) (string, error) {
	if path != "~" && !strings.HasPrefix(filepath.ToSlash(path), "~/") {
		return path, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, path[1:]), err
}
