package receipt

import (
	"bytes"
	"encoding/json"
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	goldmarkhtml "github.com/yuin/goldmark/renderer/html"
	"pgregory.net/rapid"

	"belay/internal/problem"
	"belay/internal/redact"
	"belay/internal/run"
	"belay/internal/text"
)

const markup = "<script>document.title='ran'</script><img src=x onerror=\"document.title='ran'\"> ![a](b) `c` | **d**\n\n# e\n</pre></details>\x1b[31m\u009b\u202e"

// markupPath is markup as a file's name.
var markupPath = strings.ReplaceAll(markup, "/", "")

// github renders Markdown with GitHub's extensions, and lets raw HTML through.
func github(markdown string) string {
	var out bytes.Buffer
	renderer := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(goldmarkhtml.WithUnsafe()))
	if err := renderer.Convert([]byte(markdown), &out); err != nil {
		panic(err)
	}
	return out.String()
}

func elements(page string) string {
	return strings.Join(regexp.MustCompile(`<[a-z/][^ >]*`).FindAllString(strings.NewReplacer("<code>", "", "</code>", "").Replace(page), -1), "")
}

func TestMarkupAndEscapesStayText(t *testing.T) {
	hostile, plain := newStory(t, markup).eventful(markupPath).receipt(), newStory(t, "plain").eventful("b.txt").receipt()
	for _, format := range []Format{Markdown, HTML, JSON, DSSE} {
		got, want := string(must(hostile.Render(format, Patch{}))), string(must(plain.Render(format, Patch{})))
		if strings.ContainsAny(got, "\x1b\u009b\u202e") {
			t.Errorf("%s has a raw control character", format)
		}
		if format == Markdown {
			got, want = github(got), github(want)
		}
		if format != JSON && elements(got) != elements(want) {
			t.Errorf("%s has elements that came from text:\n%s", format, got)
		}
	}
}

func TestMarkdownTextRendersAsItself(t *testing.T) {
	pieces := append(strings.Split("\\`*_[]()<>&|~$#!-+=.:@ \n1aé", ""), "http://example.com", "www.example.com", "&lt;", "---")
	words := rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 8)
	for seed := range 3000 {
		s := strings.Join(words.Example(seed), "")
		if text.Line(s) == "" || strings.Contains(s, "@") && strings.Contains(s, ".") {
			continue // a mail address may become a link to itself
		}
		got := strings.ReplaceAll(github("- "+markdownText(s)), "\u2060", "")
		inner := strings.TrimSuffix(strings.TrimPrefix(got, "<ul>\n<li>"), "</li>\n</ul>\n")
		if strings.Contains(inner, "<") || html.UnescapeString(inner) != text.Line(s) {
			t.Errorf("%q as %q gives %q", s, markdownText(s), got)
		}
	}
	if got := github(markdownText("Fixes #12, @all")); strings.Contains(got, "#12") || strings.Contains(got, "@all") {
		t.Errorf("a host would close the issue or notify people: %s", got)
	}
}

func TestMarkdownSaysWhatHappened(t *testing.T) {
	s := newStory(t, "Fix the race").eventful("b.txt")
	report := string(must(s.receipt().Render(Markdown, Patch{})))
	contains(t, report, "## Receipt: Fix the race", "3 gates earned", "`test -f a.txt` (exit 0, 0.4s, sandboxed)", "Review: **PASS**",
		"outside the scope", "fails, as it should", "checked again", "An attempt earned no gate", "Retried a", "ROADMAP.md",
		"app-server 1.2.3 (provider openai)", "| worker | m1 | 4.8k | 800 | 120 | observed |", string(s.run.Tip()))
	if tables := strings.Count(github(report), "<table>"); tables != 2 {
		t.Errorf("%d tables in:\n%s", tables, report)
	}
}

func TestMarkdownFitsAPullRequest(t *testing.T) {
	for steps, words := range map[int]string{40: strings.Repeat("<", 5000), 200: "Fix it", 1000: "Fix it"} {
		report := must(newStory(t, words).propose(nil, numbered(steps)...).finish().receipt().Render(Markdown, Patch{}))
		if len(report) > 65_536 || !bytes.Contains(report, []byte("in the full report")) || !bytes.Contains(report, []byte("signed by")) {
			t.Errorf("%d steps: %d bytes, ending %s", steps, len(report), report[len(report)-300:])
		}
	}
}

func TestRedaction(t *testing.T) {
	const secret = "correct-horse-battery"
	s := newStory(t, "See /home/dev/notes and\n"+secret).inRepo().eventful("b.txt")
	words := must(json.Marshal(s.words))
	s.run.Contract.Workflow, s.run.Returned = &run.Workflow{Args: words}, &run.Returned{Result: words}
	// A secret that is part of an id must leave the id whole.
	redactor := redact.New([]string{"API_TOKEN=" + secret, "DB_PASSWORD=" + string(s.run.Tip())[12:24]}, "/home/dev")
	sealed := must(Sign(Build(s.run, redactor, "1.0.0", "--yes"), s.signer))
	must(s.verify(sealed))
	r := must(Parse(sealed))
	for _, format := range []Format{Markdown, HTML, JSON} {
		got := string(must(r.Render(format, must(r.Patch(t.Context(), s.repo, redactor)))))
		contains(t, got, "~/notes", "redacted")
		if strings.Contains(got, secret) || strings.Contains(got, "/home/dev") || strings.Contains(got, "document's text") {
			t.Errorf("%s leaks:\n%s", format, got)
		}
	}
}

func TestCaveats(t *testing.T) {
	for caveat, edit := range map[string]func(*run.Contract){
		"sandbox was off":              func(c *run.Contract) { c.Sandbox.Off = true },
		"also write to /data":          func(c *run.Contract) { c.Sandbox.Writable = []string{"/data"} },
		"acp backend does not confine": func(c *run.Contract) { c.ReviewBackend.Name, c.ReviewBackend.Confines = "acp", false },
		"every variable":               func(c *run.Contract) { c.Sandbox.PassEnv = []string{"*"} },
		"had the network: a":           func(c *run.Contract) { c.Plan.Steps[0].Network = true },
		"model was scripted":           func(c *run.Contract) { c.Backend.Provider = "scripted" },
		"uncommitted files":            func(c *run.Contract) { c.Dirty = []string{"x"} },
	} {
		s := newStory(t, "Fix it").propose(edit, "a", "b").gate("a", "", "a.txt", "a")
		// A later, stricter contract does not hide the terms under which a gate was earned.
		strict := newStory(t, "Fix it").propose(nil, "a", "b").run
		s.emit(&run.Revised{Why: "a setting changed", Contract: strict.Contract, Digest: strict.Digest}, &run.Approved{Digest: strict.Digest})
		s.finish()
		if v := must(s.verify(s.sealed())); len(v.Caveats) != 2 || v.CaveatKinds[1] != kindExitCode {
			t.Errorf("caveats: %q", v.Caveats)
		}
		for _, format := range []Format{Markdown, HTML, JSON} {
			contains(t, string(must(s.receipt().Render(format, Patch{}))), caveat, "Plan revised: a setting changed")
		}
	}
}

func TestUnknownUsageIsNotZero(t *testing.T) {
	s := newStory(t, "Fix it").propose(nil, "a")
	s.emit(&run.TurnStarted{Agent: "planner", Role: run.Planner}, &run.TurnEnded{Agent: "planner", Outcome: run.Answer})
	contains(t, string(must(s.finish().receipt().Render(Markdown, Patch{}))), "| planner | default | unknown | unknown | unknown | unknown |")
	contains(t, string(s.receipt().payload), `"input":null,"cached":null,"output":null,"unknown_turns":1,"label":"unknown"`)
}

func TestLargePatchSaysWhereItIsCut(t *testing.T) {
	s := newStory(t, "Fix it").inRepo().propose(nil, "a", "b").gate("a", "", `a "é".txt`, "-- x\n++ y\n")
	s.gate("b", "", "b.txt", strings.Repeat(strings.Repeat("x ", 50)+"\n", 50_000)).finish()
	patch := must(s.statement().Patch(t.Context(), s.repo, nil))
	first, second := patch.Files[0], patch.Files[1]
	if first.Path != `a "é".txt` || first.Lines[len(first.Lines)-1] != (PatchLine{"added", "+++ y"}) {
		t.Errorf("got %+v", first)
	}
	contains(t, patch.Note, "cut at 4 MiB")
	if len(second.Lines) != fileLines || second.Cut == 0 {
		t.Errorf("%d lines, %d cut", len(second.Lines), second.Cut)
	}
}

func TestTimelineShortensWaits(t *testing.T) {
	at := func(seconds int64) time.Time { return time.Unix(seconds, 0) }
	c := plot([]Span{{Lane: "a", Start: at(0), End: at(5)}, {Lane: "b", Start: at(1), End: at(3)}, {Lane: "a", Start: at(90_000), End: at(90_004)}})
	if late := c.Lanes[0].Bars[1]; late.Left != "60.00" || late.Width != "40.00" || c.Lanes[1].Bars[0].Left != "10.00" {
		t.Errorf("got %+v", c)
	}
}

func TestTimelineKeepsSetupAndShortensAPause(t *testing.T) {
	r := run.New("r1")
	for _, e := range []struct {
		second int64
		body   run.Body
	}{
		{20, &run.Clock{Millis: 20_000}},
		{30, &run.TurnStarted{Agent: "a", Role: run.Reader}},
		{40, &run.TurnEnded{Agent: "a", Outcome: run.Answer}},
		{40, &run.Clock{Millis: 20_000}},
		{90_049, &run.TurnStarted{Agent: "b", Role: run.Reader}},
		{90_059, &run.TurnEnded{Agent: "b", Outcome: run.Answer}},
		{90_059, &run.Clock{Millis: 59_000}},
	} {
		r.Apply(run.Event{Time: time.Unix(e.second, 0), Body: e.body})
	}
	var got []string
	for _, lane := range plot(timeline(r, cleaner{})).Lanes {
		for _, bar := range lane.Bars {
			got = append(got, lane.Name+" "+bar.Left+" "+bar.Width)
		}
	}
	if want := []string{"(setup) 0.00 30.00", "(setup) 41.00 49.00", "a 30.00 10.00", "b 90.00 10.00"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTimelinePlacesChecksWhenTheyRan(t *testing.T) {
	from := func(second int64) run.CheckResult {
		return run.CheckResult{Passed: true, Started: time.Unix(second, 0), Millis: 2000}
	}
	unstamped, reused := run.CheckResult{Passed: true, Millis: 2000}, from(1)
	reused.Reused = true
	for want, body := range map[string]run.Body{
		"a 90-93":               &run.Combined{Step: "a", Results: run.Results{from(91), from(90), reused}},
		"(base) 10-12, a 97-99": &run.Checked{Step: "a", Results: run.Results{from(97)}, OnBase: run.Results{from(10)}},
		"a 96-100":              &run.Checked{Step: "a", Results: run.Results{unstamped}, OnBase: run.Results{unstamped}},
		"a 100-100":             &run.Checked{Step: "a", Results: run.Results{reused}},
	} {
		var got []string
		for _, s := range timeline(&run.Run{Events: []run.Event{{Time: time.Unix(100, 0), Body: body}}}, cleaner{}) {
			got = append(got, fmt.Sprint(s.Lane, " ", s.Start.Unix(), "-", s.End.Unix()))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("got %q, want %s", got, want)
		}
	}
}

func TestChooseFormat(t *testing.T) {
	for file, want := range map[string]Format{"": Markdown, "r.md": Markdown, "R.HTML": HTML, "r.json": JSON, "r.dsse.json": DSSE, "r.intoto.jsonl": DSSE} {
		if got := must(ChooseFormat("", file)); got != want {
			t.Errorf("%q: got %s, want %s", file, got, want)
		}
	}
	if got := must(ChooseFormat("DSSE", "r.json")); got != DSSE {
		t.Errorf("got %s", got)
	}
	_, err := ChooseFormat("pdf", "")
	refused(t, err, problem.Usage, "md, json, html or dsse")
}

func Benchmark200Steps(b *testing.B) {
	s := newStory(b, strings.Repeat("Some words. ", 80)).inRepo().propose(nil, numbered(200)...).finish()
	sealed := s.sealed()
	b.Run("seal", func(b *testing.B) {
		for b.Loop() {
			s.sealed()
		}
	})
	b.Run("verify", func(b *testing.B) {
		for b.Loop() {
			must(s.verify(sealed))
		}
	})
	b.Run("md", func(b *testing.B) {
		for b.Loop() {
			must(must(Parse(sealed)).Render(Markdown, Patch{}))
		}
	})
	b.Run("html", func(b *testing.B) {
		for b.Loop() {
			r := must(Parse(sealed))
			must(r.Render(HTML, must(r.Patch(b.Context(), s.repo, nil))))
		}
	})
}
