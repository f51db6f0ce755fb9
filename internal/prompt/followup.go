package prompt

import (
	_ "embed"
	"strings"
	"sync"
	"text/template"

	"belay/internal/run"
	"belay/internal/text"
)

//go:embed followup.md
var followUpText string

var followUpTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("followup").Funcs(template.FuncMap{
		"list": text.List, "line": text.Line, "fence": func(s string) string { return text.Fence(s, 3) },
	}).Parse(followUpText))
})

// mostSubjects is how many of a branch's latest commits a prompt lists.
const mostSubjects = 100

// FollowUp tells a worker or a reviewer about the existing commits that its step covers.
func FollowUp(f *run.FollowUp, role run.Role) string {
	data := struct {
		Worker, NoWorker                bool
		Subjects, Amendments, Conflicts []string
		Evidence                        string
	}{Worker: role == run.Worker, NoWorker: f.NoWorker, Amendments: f.Amendments, Conflicts: f.Conflicts, Evidence: f.Evidence}
	for _, c := range f.Commits[max(0, len(f.Commits)-mostSubjects):] {
		data.Subjects = append(data.Subjects, c.Subject)
	}
	var out strings.Builder
	if err := followUpTemplate().Execute(&out, data); err != nil {
		panic(err) // The template and its data are belay's own.
	}
	return strings.TrimSpace(out.String())
}
