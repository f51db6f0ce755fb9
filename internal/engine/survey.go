package engine

import (
	"context"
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
	skills   []string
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
	s := &survey{}
	for _, entry := range entries {
		if isSkill(entry.Path) {
			s.skills = append(s.skills, entry.Path)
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

func isSkill(file string) bool { return path.Base(file) == "SKILL.md" }

// skillsAt lists a commit's skills by its difference from the base, which costs
// far less than listing a large tree again. It may also list some that were deleted.
func (e *Engine) skillsAt(ctx context.Context, base, commit string) ([]string, error) {
	s, err := e.survey(ctx, base)
	if err != nil {
		return nil, err
	}
	skills := slices.Clip(s.skills)
	if commit == base {
		return skills, nil
	}
	changes, err := e.Repo.Changes(ctx, base, commit)
	for _, c := range changes {
		if isSkill(c.Path) && c.Added() {
			skills = append(skills, c.Path)
		}
	}
	return skills, err
}
