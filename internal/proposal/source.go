package proposal

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"belay/internal/fsutil"
	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/text"
)

// maxDocuments is the most files that one plan is made from.
const maxDocuments = 100

// readDocuments binds what the planner is to read into a contract. Each name is an issue, a file or a directory.
func (p *Proposer) readDocuments(ctx context.Context, from []string, c *run.Contract) error {
	var all []run.Source
	for _, name := range from {
		ticket, err := p.readTicket(ctx, name, c)
		if err != nil {
			return err
		}
		if ticket != nil {
			all = append(all, *ticket)
			continue
		}
		paths, err := documentPaths(name)
		if err != nil {
			return err
		}
		for _, path := range paths {
			source, err := p.readSource(path)
			if err != nil {
				return err
			}
			if !slices.Contains(all, *source) {
				all = append(all, *source)
			}
		}
	}
	return setDocuments(c, all)
}

// setDocuments refuses more than fits in a prompt. There is at least one document.
func setDocuments(c *run.Contract, all []run.Source) error {
	size := 0
	for _, d := range all {
		size += len(d.Text)
	}
	if size > maxSource {
		return problem.New(problem.Usage, "the %d documents hold %s, and the limit for all together is 512 KiB; name fewer", len(all), text.Size(int64(size)))
	}
	c.Source, c.Agents.Documents = &all[0], nil
	if len(all) > 1 {
		c.Agents.Documents = all[1:]
	}
	return nil
}

// documentPaths gives a file's own path, or the documents under a directory in the order of their names.
// It leaves out what is hidden or empty, and follows no link.
func documentPaths(name string) (paths []string, err error) {
	if info, err := os.Stat(name); err != nil || !info.IsDir() {
		return []string{name}, nil //nolint:nilerr // Reading it reports the error.
	}
	extensions := []string{".md", ".markdown", ".mdx", ".txt", ".rst", ".adoc", ".org", ".feature", ".json", ".yaml", ".yml"}
	err = fs.WalkDir(os.DirFS(name), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		hidden := path != "." && strings.HasPrefix(entry.Name(), ".")
		if hidden && entry.IsDir() {
			return fs.SkipDir
		}
		if hidden || !entry.Type().IsRegular() || !slices.Contains(extensions, strings.ToLower(filepath.Ext(path))) {
			return nil
		}
		info, err := entry.Info()
		if err == nil && info.Size() > 0 {
			paths = append(paths, filepath.Join(name, path))
		}
		return err
	})
	switch {
	case err != nil:
		return nil, problem.New(problem.Usage, "cannot read the documents in %s: %w", name, err)
	case len(paths) == 0:
		return nil, problem.New(problem.Usage, "%s has no document in it (%s)", name, strings.Join(extensions, " "))
	case len(paths) > maxDocuments:
		return nil, problem.New(problem.Usage, "%s has %d documents, and the limit is %d; name fewer", name, len(paths), maxDocuments)
	}
	return paths, nil
}

// readSource reads a document, and names it from the root if it is inside the repository.
func (p *Proposer) readSource(path string) (*run.Source, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, problem.New(problem.Usage, "cannot read the document: %w", err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxSource+1))
	if err != nil {
		return nil, problem.New(problem.Usage, "cannot read the document: %w", err)
	}
	if len(data) > maxSource {
		return nil, problem.New(problem.Usage, "%s is larger than 512 KiB, the limit for a document; split it", path)
	}
	content, err := text.Decode(data)
	if err != nil || !utf8.Valid(content) || bytes.ContainsRune(content, 0) {
		return nil, problem.New(problem.Usage, "%s is not text; save it as UTF-8", path)
	}
	if len(bytes.TrimSpace(content)) == 0 {
		return nil, problem.New(problem.Usage, "%s is empty", path)
	}
	sum := sha256.Sum256(data)
	return &run.Source{Path: p.fromRoot(path), SHA256: hex.EncodeToString(sum[:]), Text: strings.ReplaceAll(string(content), "\r\n", "\n")}, nil
}

// RereadSource takes up edits to the documents that a plan was made from. One that has gone is used as it was.
func (p *Proposer) RereadSource(c *run.Contract) error {
	all := c.Documents()
	if len(all) == 0 {
		return nil
	}
	for i, d := range all {
		source, err := p.readSource(p.locate(d.Path))
		if err == nil {
			all[i] = *source
		} else if fsutil.IgnoreMissing(err) != nil {
			return err
		}
	}
	return setDocuments(c, all)
}
