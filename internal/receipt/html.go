package receipt

import (
	"bytes"
	"html/template"
	"strings"

	"belay/internal/text"
)

// page is a report with what only HTML shows. It has no script and loads nothing.
type page struct {
	report
	Patch Patch
	Graph graph
	Chart chart
}

func (r report) html(patch Patch) ([]byte, error) {
	anchors := map[string]int{}
	for i, f := range patch.Files {
		anchors[f.Path] = i + 1
	}
	funcs := commonFuncs()
	// The template escapes markup; these spell out what would reorder or hide text.
	funcs["line"], funcs["lines"] = text.Line, text.Block
	funcs["join"] = func(items []string) string { return text.Line(strings.Join(items, ", ")) }
	funcs["next"] = func(i int) int { return i + 1 }
	funcs["anchor"] = func(path string) int { return anchors[path] }
	t, err := template.New("report.html.tmpl").Funcs(funcs).ParseFS(templates, "templates/*.html.tmpl", "templates/report.css")
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = t.Execute(&out, page{r, patch, layOut(r.Rows), plot(r.Timeline)})
	return out.Bytes(), err
}
