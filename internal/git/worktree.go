package git

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"belay/internal/fsutil"
)

// CloneInfo is what a fresh clone would know of a repository, apart from its objects.
// It holds no login, hook or other setting that could run a program of the user's.
type CloneInfo struct {
	// Objects is the repository's object directory, and then any that it borrows from.
	Objects []string
	LFS     string // the directory of Git LFS objects, or ""
	// UserConfig is the content of a ~/.gitconfig with the user's name.
	UserConfig string

	files map[string]string // by path in a git directory
}

// CloneInfo reads the repository's branches, tags and harmless settings.
func (r *Repo) CloneInfo(ctx context.Context) (*CloneInfo, error) {
	var refs map[string]Hash
	var settings []string
	var g errgroup.Group
	g.Go(func() (err error) { refs, err = r.Refs(ctx, "refs/heads", "refs/remotes", "refs/tags"); return err })
	g.Go(func() (err error) {
		const keys = `^(user\.(name|email)|init\.defaultbranch|remote\..*\.url|extensions\.objectformat)$`
		if settings, err = r.git("config", "-z", "--get-regexp", keys).records(ctx); saidNo(err) {
			return nil
		}
		return err
	})
	if err := g.Wait(); err != nil {
		return nil, fmt.Errorf("cannot read the repository's refs and settings: %w", err)
	}
	info := &CloneInfo{Objects: objectDirs(filepath.Join(r.CommonDir, "objects"), nil), files: map[string]string{}}
	if lfs := filepath.Join(r.CommonDir, "lfs", "objects"); fsutil.Exists(lfs) {
		info.LFS = lfs
	}
	info.files["config"], info.UserConfig = cloneConfig(settings, info.LFS != "")
	var packed strings.Builder
	for _, name := range slices.Sorted(maps.Keys(refs)) {
		fmt.Fprintln(&packed, refs[name], name)
	}
	info.files["packed-refs"] = packed.String()
	for _, name := range []string{"shallow", "info/exclude", "info/attributes"} {
		if data, err := os.ReadFile(filepath.Join(r.CommonDir, name)); err == nil {
			info.files[name] = string(data)
		}
	}
	return info, nil
}

// objectDirs adds dir, and each directory that it borrows from, to found.
func objectDirs(dir string, found []string) []string {
	if slices.Contains(found, dir) || !fsutil.Exists(dir) {
		return found
	}
	found = append(found, dir)
	data, _ := os.ReadFile(filepath.Join(dir, "info", "alternates")) // Most repositories have none.
	for line := range strings.Lines(string(data)) {
		if line = strings.TrimSpace(line); filepath.IsAbs(line) {
			found = objectDirs(filepath.Clean(line), found)
		} else if line != "" && line[0] != '#' {
			found = objectDirs(filepath.Join(dir, line), found)
		}
	}
	return found
}

// cloneConfig sorts settings, each a key and a value on two lines, into a repository's file and a user's.
func cloneConfig(settings []string, lfs bool) (local, global string) {
	local = "[core]\nrepositoryformatversion = 0\nbare = false\n[gc]\nauto = 0\n[maintenance]\nauto = false\n"
	if lfs {
		local += "[filter \"lfs\"]\nclean = git-lfs clean -- %f\nsmudge = git-lfs smudge -- %f\nprocess = git-lfs filter-process\nrequired = true\n"
	}
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "\n")
		switch section, name, _ := strings.Cut(key, "."); section {
		case "remote":
			local += fmt.Sprintf("[remote %s]\nurl = %s\n", quoteConfig(strings.TrimSuffix(name, ".url")), quoteConfig(withoutLogin(value)))
		case "extensions":
			local += "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = " + quoteConfig(value) + "\n"
		default:
			global += fmt.Sprintf("[%s]\n%s = %s\n", section, name, quoteConfig(value))
		}
	}
	return local, global
}

func quoteConfig(value string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(value) + `"`
}

// withoutLogin drops whatever could be a credential from a remote's URL.
func withoutLogin(remote string) string {
	if !strings.Contains(remote, "://") {
		return remote // It is a path, or host:path for SSH.
	}
	u, err := url.Parse(remote)
	if err != nil {
		return ""
	}
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
}

// Init makes dir a repository of its own with HEAD detached at commit. It borrows
// objects from the directory objects, which is Objects[0] or a link to it.
func (c *CloneInfo) Init(dir string, commit Hash, objects string) (err error) {
	for _, name := range []string{"objects/info", "objects/pack", "refs/heads", "refs/tags", "hooks", "info"} {
		err = errors.Join(err, os.MkdirAll(filepath.Join(dir, name), 0o700))
	}
	files := maps.Clone(c.files)
	files["HEAD"] = string(commit) + "\n"
	files[AlternatesFile] = strings.Join(append([]string{objects}, c.Objects[1:]...), "\n") + "\n"
	for name, content := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return err
}

// AlternatesFile names the object directories that a git directory borrows from.
// Git opens it only when it looks for an object.
const AlternatesFile = "objects/info/alternates"

// GitDir is the checkout's own git directory, which for a linked worktree is not CommonDir.
func (r *Repo) GitDir() string { return r.gitDir }
