package engine

import (
	"context"
	"maps"
	"path"
	"slices"
	"sync"

	"belay/internal/detect"
	"belay/internal/git"
	"belay/internal/proposal"
	"belay/internal/text"
)

// survey is what belay needs to know about a commit's files.
type survey struct {
	notable  map[string]string // the blob of each lock file and skill
	agentsMD string
	files    detect.Files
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
	for _, entry := range entries {
		if notable(entry.Path) {
			s.notable[entry.Path] = entry.ID
		}
	}
	s.files = proposal.CommitFiles(ctx, repo, entries)
	for _, name := range []string{"AGENTS.override.md", "AGENTS.md"} {
		if data, err := s.files.Read(name); err == nil && s.agentsMD == "" {
			if data, err = text.Decode(data); err != nil {
				return nil, err
			}
			s.agentsMD = string(data)
		}
	}
	return s, nil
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
