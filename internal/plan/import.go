package plan

import (
	"cmp"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"belay/internal/text"
)

// ignoreQuietly is the field for a key that only describes the file.
func (r *reader) ignoreQuietly(string, *yaml.Node) {}

func (r *reader) notice(format string, args ...any) {
	r.notices = append(r.notices, text.Line(fmt.Sprintf(format, args...)))
}

func (r *reader) allNotices() []string {
	if len(r.ignored) > 0 {
		r.notice("not applied, because belay has no counterpart: %s", strings.Join(distinct(r.ignored), ", "))
	}
	return distinct(r.notices)
}

// rename gives imported steps ids that belay can use, and updates the needs that name them.
func (r *reader) rename(p *Plan) {
	taken, renamed := map[string]bool{}, map[string]string{}
	for _, s := range p.Steps {
		taken[strings.ToLower(s.ID)] = true
	}
	for i, s := range p.Steps {
		if s.ID == "" || isSafeID(s.ID) && !isReserved(s.ID) {
			continue
		}
		if renamed[s.ID] == "" {
			stem := cmp.Or(text.Slug(s.ID, maxID-10), "step")
			if isReserved(stem) {
				stem += "-step"
			}
			id := stem
			for n := 2; taken[id]; n++ {
				id = fmt.Sprintf("%s-%d", stem, n)
			}
			taken[id], renamed[s.ID] = true, id
			r.notice("%s cannot be a step's id in belay, so that step is called %s", quote(s.ID), id)
		}
		p.Steps[i].ID = renamed[s.ID]
	}
	for _, s := range p.Steps {
		for j, need := range s.Needs {
			s.Needs[j] = cmp.Or(renamed[need], need)
		}
	}
}
