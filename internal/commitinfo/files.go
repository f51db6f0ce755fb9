package commitinfo

import (
	"context"
	"fmt"
	"path"
	"sync"

	"belay/internal/detect"
	"belay/internal/git"
)

// commitFiles reads the files of one commit, each at most once.
type commitFiles struct {
	repo    *git.Repo
	entries map[string]git.Entry
	subdirs map[string][]string // by directory; every directory has an entry

	mu    sync.Mutex
	blobs map[string][]byte // by id
}

// newFiles presents a commit's entries as files to detect in. Reads follow
// links that stay inside the commit, and use ctx.
func newFiles(ctx context.Context, repo *git.Repo, entries []git.Entry) detect.Files {
	c := &commitFiles{
		repo: repo, entries: make(map[string]git.Entry, len(entries)),
		subdirs: map[string][]string{".": nil}, blobs: map[string][]byte{},
	}
	for _, entry := range entries {
		c.entries[entry.Path] = entry
		c.addDir(path.Dir(entry.Path))
	}
	return detect.Files{
		Has:     c.has,
		Read:    func(name string) ([]byte, error) { return c.read(ctx, name) },
		Subdirs: func(dir string) []string { return c.subdirs[dir] },
	}
}

func (c *commitFiles) addDir(dir string) {
	if _, known := c.subdirs[dir]; known {
		return
	}
	parent := path.Dir(dir)
	c.subdirs[dir] = nil
	c.addDir(parent)
	c.subdirs[parent] = append(c.subdirs[parent], path.Base(dir))
}

func (c *commitFiles) has(name string) bool {
	_, isFile := c.entries[name]
	_, isDir := c.subdirs[name]
	return isFile || isDir
}

func (c *commitFiles) read(ctx context.Context, name string) ([]byte, error) {
	const mostLinks = 8
	for range mostLinks {
		entry, ok := c.entries[name]
		if !ok || entry.Mode == git.ModeSubmodule {
			break
		}
		data, err := c.blob(ctx, entry)
		if err != nil || entry.Mode != git.ModeSymlink {
			return data, err
		}
		name = path.Join(path.Dir(name), string(data))
	}
	return nil, git.ErrNotFound
}

func (c *commitFiles) blob(ctx context.Context, entry git.Entry) ([]byte, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if data, ok := c.blobs[string(entry.ID)]; ok {
		return data, nil
	}
	ids := append(c.likelyNext(entry), string(entry.ID))
	contents, err := c.repo.ReadObjects(ctx, ids...)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", entry.Path, err)
	}
	for i, id := range ids {
		if contents[i] != nil {
			c.blobs[id] = contents[i]
		}
	}
	data, found := c.blobs[string(entry.ID)]
	if !found {
		return nil, fmt.Errorf("git lists %s, but does not have its content", entry.Path)
	}
	return data, nil
}

// likelyNext lists the blobs to read along with an entry. A workspace has a
// manifest of the same name in each member, and one git process can read them all.
func (c *commitFiles) likelyNext(entry git.Entry) (ids []string) {
	const most = 1000
	name := path.Base(entry.Path)
	if name == entry.Path || !detect.IsPackageFile(name) {
		return nil
	}
	for dir := range c.subdirs {
		other, ok := c.entries[path.Join(dir, name)]
		if _, read := c.blobs[string(other.ID)]; ok && !read && len(ids) < most {
			ids = append(ids, string(other.ID))
		}
	}
	return ids
}
