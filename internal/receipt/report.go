package receipt

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"belay/internal/agent"
	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/sign"
	"belay/internal/text"
)

// Format is a way to write a receipt.
type Format string

// The formats. JSON and DSSE carry the signature; the others are reports.
const (
	Markdown Format = "md"
	JSON     Format = "json"
	HTML     Format = "html"
	DSSE     Format = "dsse"
)

// ChooseFormat reads a format's name. With none, it goes by the name of the file to write.
func ChooseFormat(name, file string) (Format, error) {
	switch name = strings.ToLower(name); name {
	case "md", "markdown":
		return Markdown, nil
	case "json", "html", "dsse":
		return Format(name), nil
	case "":
	default:
		return "", problem.New(problem.Usage, "there is no receipt format %q: use md, json, html or dsse", name)
	}
	switch file = strings.ToLower(file); filepath.Ext(file) {
	case ".html", ".htm":
		return HTML, nil
	case ".dsse", ".jsonl":
		return DSSE, nil
	case ".json":
		if strings.HasSuffix(file, ".dsse.json") || strings.HasSuffix(file, ".intoto.json") {
			return DSSE, nil
		}
		return JSON, nil
	}
	return Markdown, nil
}

// Render writes the receipt in a format. Only HTML shows the patch.
func (r *Receipt) Render(format Format, patch Patch) ([]byte, error) {
	switch format {
	case JSON:
		return r.indentedJSON()
	case DSSE:
		return r.envelope()
	case HTML:
		return r.report().html(patch)
	}
	return r.report().markdown()
}

// report is what the Markdown and HTML templates share.
type report struct {
	Predicate
	Branch  string
	Code    Code
	Key     string // the signer's fingerprint
	Rows    []row
	Size    size
	Aside   []run.Aside
	Elapsed string
	Doubts  []doubt
}

// row is a step with its gate and latest attempt, either of which may be nil.
type row struct {
	Step
	Gate *run.Gate
	Size size
}

type size struct{ Files, Added, Removed int }

func (s size) String() string {
	return fmt.Sprintf("%s, +%d −%d", text.Count(s.Files, "file"), s.Added, s.Removed)
}

func measure(a *Attempt) (s size) {
	if a != nil {
		for _, f := range a.Files {
			s = size{s.Files + 1, s.Added + f.Added, s.Removed + f.Removed}
		}
	}
	return s
}

func (r *Receipt) report() report {
	p := r.Predicate
	out := report{
		Predicate: p, Branch: r.Subject[0].Name, Code: r.Code(), Size: measure(p.Final.Attempt),
		Elapsed: text.Duration(p.Ended.Sub(p.Started)),
	}
	if len(r.keys) > 0 {
		out.Key = sign.Fingerprint(r.keys[0])
	}
	gates := map[string]*run.Gate{}
	for i, g := range p.Gates {
		gates[g.Step] = &p.Gates[i]
	}
	for _, s := range p.Steps {
		out.Rows = append(out.Rows, row{s, gates[s.ID], measure(s.Last())})
		out.Aside = append(out.Aside, s.SetAside...)
	}
	out.Doubts = doubts(p)
	return out
}

// Unsigned says why a preview is one.
func (r report) Unsigned() string {
	if r.State == run.StateFinalized {
		return "This run earned no gates, so it has nothing to sign."
	}
	return withDetails("This run is "+string(r.State)+", not finalized", r.Reason) + "."
}

// Agents names the backends.
func (r report) Agents() string {
	describe := func(b agent.Info) string {
		name := strings.Join(nonEmpty(b.Name, b.Version), " ")
		if b.Provider != "" {
			name += " (provider " + b.Provider + ")"
		}
		return name
	}
	worker, reviewer := describe(r.Backend), describe(r.ReviewBackend)
	parts := []string{worker}
	if reviewer != "" && reviewer != worker {
		parts = append(parts, "review by "+reviewer)
	}
	for _, judge := range r.AlsoReviewedBy {
		parts = append(parts, "also reviewed by "+judge.String())
	}
	return strings.Join(parts, "; ")
}

// Spent sets what was used against the budget.
func (r report) Spent() string {
	b := r.Budget
	spent := fmt.Sprintf("%d of %d operations, %s of %s active time", b.Ops, b.MaxOps, text.Millis(b.Millis), text.Millis(b.MaxMillis))
	if b.MaxTokens > 0 {
		spent += fmt.Sprintf(", %s of %s tokens", tokens(b.Tokens), text.Tokens(b.MaxTokens))
	}
	return spent
}

func tokens(n *int64) string {
	if n == nil {
		return "unknown"
	}
	return text.Tokens(*n)
}

func clock(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") }

// outcome says how a check ended, and on what terms.
func outcome(c run.CheckResult) string {
	parts := []string{fmt.Sprint("exit ", c.Exit), text.Millis(c.Millis), "sandboxed"}
	if c.TimedOut {
		parts[0] = "timed out"
	}
	if !c.Sandboxed {
		parts[2] = "not sandboxed"
	}
	if len(c.Modified) > 0 {
		parts = append(parts, "changed "+text.List(c.Modified, 5))
	}
	if c.Old {
		parts = append(parts, "fails on the base too")
	}
	if c.Reused {
		parts = append(parts, "result reused")
	}
	return strings.Join(nonEmpty(strings.Join(parts, ", "), strings.ReplaceAll(c.Detail(), "\n", "; ")), "; ")
}

// change is a worker's account of a gated step.
type change struct{ Step, Title, Summary string }

// Changes says what changed, for each gated step whose worker said.
func (r report) Changes() (all []change) {
	for _, row := range r.Rows {
		if a := row.Last(); row.Gate != nil && a != nil && row.Summary+a.Summary != "" {
			all = append(all, change{row.ID, strings.TrimSuffix(a.Report.Title, "."), cmp.Or(row.Summary, a.Summary)})
		}
	}
	return all
}

// Covers says which commits a follow-up took over, or is "".
func (r report) Covers() string {
	o := r.Origin
	if o == nil {
		return ""
	}
	said := "The checks and the review cover the whole branch, including " + text.Count(len(o.Commits), "commit") + " from before this run"
	if o.Parent != "" {
		said += ", which follows run " + o.Parent
	}
	if len(o.Conflicts) > 0 {
		said += ". A worker resolved conflicts in " + text.List(o.Conflicts, 10)
	}
	if len(o.Protected) > 0 {
		said += ". Those commits change protected files: " + text.List(o.Protected, 10)
	}
	return said + "."
}
