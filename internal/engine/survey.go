package engine

import (
	"context"
	"maps"
	"path"
	"slices"
	"sync"

	"belay/internal/detect"
	"belay/internal/git"
	"belay/internal/text"
)

// survey is what belay needs to know about a commit's files.
type survey struct {
	notable  map[string]string // the blob of each lock file and skill
	agentsMD string
	setup    []string // what its lock files imply
	checks   []string // what seems to run its tests
}

// survey lists a commit once per process.
func (e *Engine) survey(ctx context.Context, commit string) (*survey, error) {
	e.mu.Lock()
	get := e.surveys[commit]
	if get == nil {
		get = sync.OnceValues(func() (*survey, error) { return takeSurvey(context.WithoutCancel(ctx), e.Repo, commit) })
		e.surveys[commit] = get
	}
	e.mu.Unlock()
	return get()
}

func takeSurvey(ctx context.Context, repo *git.Repo, commit string) (*survey, error) {
	entries, err := repo.Files(ctx, commit)
	if err != nil {
		return nil, err
	}
	s := &survey{notable: map[string]string{}}
	byPath := make(map[string]git.Entry, len(entries))
	for _, entry := range entries {
		byPath[entry.Path] = entry
		if notable(entry.Path) {
			s.notable[entry.Path] = entry.ID
		}
	}
	files := detect.Files{
		Has:  func(name string) bool { _, ok := byPath[name]; return ok },
		Read: func(name string) ([]byte, error) { return readLinked(ctx, repo, commit, byPath, name) },
	}
	s.setup, s.checks = detect.Setup(files), detect.Checks(files)
	for _, name := range []string{"AGENTS.override.md", "AGENTS.md"} {
		if data, err := files.Read(name); err == nil && s.agentsMD == "" {
			if data, err = text.Decode(data); err != nil {
				return nil, err
			}
			s.agentsMD = string(data)
		}
	}
	return s, nil
}

// readLinked reads a file of a commit, following links that stay inside it.
func readLinked(ctx context.Context, repo *git.Repo, commit string, files map[string]git.Entry, name string) ([]byte, error) {
	const mostLinks = 8
	for range mostLinks {
		entry, ok := files[name]
		if !ok {
			break
		}
		data, err := repo.ReadFile(ctx, commit, name)
		if err != nil || entry.Mode != git.ModeSymlink {
			return data, err
		}
		name = path.Join(path.Dir(name), string(data))
	}
	return nil, git.ErrNotFound
}

func notable(file string) bool { return isSkill(file) || detect.IsLockFile(file) }

func isSkill(file string) bool { return path.Base(file) == "SKILL.md" }

// notableAt gives a commit's lock files and skills by its difference from the
// base, which costs far less than listing a large tree again.
func (e *Engine) notableAt(ctx context.Context, base, commit string) (locks map[string]string, skills []string, err error) {
	s, err := e.survey(ctx, base)
	if err != nil {
		return nil, nil, err
	}
	locks = maps.Clone(s.notable)
	if commit != base {
		changes, err := e.Repo.Changes(ctx, base, commit)
		if err != nil {
			return nil, nil, err
		}
		for _, c := range changes {
			if delete(locks, c.Path); notable(c.Path) && !c.Deleted() {
				locks[c.Path] = c.NewID
			}
		}
	}
	for _, file := range slices.Sorted(maps.Keys(locks)) {
		if isSkill(file) {
			skills = append(skills, file)
			delete(locks, file)
		}
	}
	return locks, skills, nil
}
