package mcp

import (
	"context"
	"io"
	"strings"
	"time"

	"belay/internal/inspect"
	"belay/internal/problem"
	"belay/internal/receipt"
	"belay/internal/run"
	"belay/internal/suggest"
	"belay/internal/view"
)

func (s *server) addInspectTools() {
	add(s, "belay_status", reads, "Say where a run stands and what to do next; with wait, once that changes. Steps and agents that need attention come first.", call.status)
	add(s, "belay_runs", reads, "List this repository's runs, newest first.", call.runs)
	add(s, "belay_show", reads, "Give a page of a run's plan, diff, logs, history or result.", call.show)
	add(s, "belay_receipt", reads, "Give a run's receipt. Before the run is finalized it is an unsigned preview.", call.receipt)
	add(s, "belay_watch", changes, "Open the live dashboard in a tmux pane or a terminal window. Use it only if the user asks.", call.watch)
}

func preview(r *run.Run) string { return view.Plan(r, view.Style{}) }

// paging is the argument of the tools that give a document.
type paging struct {
	Offset int64 `json:"offset,omitempty" jsonschema:"an earlier reply's next_offset; or negative, for that many bytes from the end"`
}

type listArgs struct {
	cwdArg
	Offset uint `json:"offset,omitempty" jsonschema:"an earlier reply's next_offset"`
}

type runList struct {
	Runs []run.Summary `json:"runs"`
	Next int           `json:"next_offset,omitempty"`
}

func (c call) runs(_ context.Context, in listArgs) (list runList, err error) {
	runs, err := c.allRuns()
	list.Runs, list.Next = listPage(runs, in.Offset, maxListBytes, shortSummary)
	return list, err
}

// allRuns does not let one damaged run hide the others: it is listed as blocked, with the cause.
func (c call) allRuns() ([]run.Summary, error) {
	runs, err := c.engine.Runs()
	if len(runs) > 0 && problem.KindOf(err) == problem.Integrity {
		return runs, nil
	}
	return runs, err
}

type showArgs struct {
	target
	Part  string `json:"part,omitempty" jsonschema:"plan (the default), yaml (the plan, to edit for belay_revise), diff, stat, set-aside, logs, history, result or status (unshortened)"`
	Step  string `json:"step,omitempty" jsonschema:"only this step's diff or logs"`
	Agent string `json:"agent,omitempty" jsonschema:"only this agent's logs"`
	paging
}

func (c call) show(ctx context.Context, in showArgs) (textPage, error) {
	r, err := c.engine.Load(ctx, in.Run)
	if err != nil {
		return textPage{}, err
	}
	switch part := strings.ToLower(in.Part); part {
	case "", "plan":
		return pageOfText(in.Offset, preview(r))
	case "yaml":
		return pageOfText(in.Offset, string(r.Plan().YAML()))
	case "history":
		return pageOfText(in.Offset, view.Timeline(c.engine.View(r), view.Style{}))
	case "status":
		return pageOfText(in.Offset, encode(c.engine.View(r).Status()))
	case "result":
		return c.result(r, in.Offset)
	case "logs":
		return pageOf(in.Offset, func(w io.Writer) error {
			return c.writeLogs(ctx, w, r, inspect.LogQuery{Agent: in.Agent, Step: in.Step})
		})
	case "diff", "stat", "set-aside":
		change, err := c.engine.Inspect().Change(ctx, r, inspect.DiffQuery{Step: in.Step, SetAside: part == "set-aside"})
		if err != nil {
			return textPage{}, err
		}
		return pageOf(in.Offset, func(w io.Writer) error { return c.engine.Inspect().Diff(ctx, change, part == "stat", w) })
	}
	parts := strings.Fields("plan yaml diff stat set-aside logs history result status")
	return textPage{}, problem.New(problem.Usage, "a run has no part %.40q%s", in.Part, suggest.Hint(in.Part, parts))
}

func (c call) result(r *run.Run, offset int64) (textPage, error) {
	result, err := c.engine.Inspect().Export(r)
	if err != nil {
		return textPage{}, err
	}
	if report, ok := c.engine.View(r).Findings(result); ok {
		return pageOfText(offset, string(report.Markdown()))
	}
	return pageOfText(offset, string(result))
}

func (c call) writeLogs(ctx context.Context, w io.Writer, r *run.Run, q inspect.LogQuery) error {
	return c.engine.Inspect().Logs(ctx, r, q, func(line inspect.LogLine) error {
		_, err := io.WriteString(w, view.LogLine(line, view.Style{}))
		return err
	})
}

type receiptArgs struct {
	target
	Format string `json:"format,omitempty" jsonschema:"md (the default), json, dsse or html"`
	paging
}

func (c call) receipt(ctx context.Context, in receiptArgs) (textPage, error) {
	format, err := receipt.ChooseFormat(in.Format, "")
	if err != nil {
		return textPage{}, err
	}
	r, err := c.engine.Load(ctx, in.Run)
	if err != nil {
		return textPage{}, err
	}
	data, err := c.engine.Inspect().Receipt(ctx, r, format)
	if err != nil {
		return textPage{}, err
	}
	return pageOfText(in.Offset, string(data))
}

type eventsArgs struct {
	target
	Cursor uint `json:"cursor,omitempty" jsonschema:"give the events after this seq"`
}

type eventList struct {
	Events []event `json:"events"`
	Cursor int64   `json:"cursor"` // for the next call
	More   bool    `json:"more"`
}

type event struct {
	Seq  int64     `json:"seq"`
	Time time.Time `json:"time"`
	Kind string    `json:"kind"`
	Who  string    `json:"who,omitempty"`
	Text string    `json:"text,omitempty"`
}

func (c call) events(ctx context.Context, in eventsArgs) (eventList, error) {
	r, err := c.engine.Load(ctx, in.Run)
	if err != nil {
		return eventList{}, err
	}
	v := c.engine.View(r)
	page, next := listPage(r.Events, in.Cursor, maxListBytes, func(e run.Event) event {
		news := view.Describe(v.Redact(e))
		return event{Seq: e.Seq, Time: e.Time.Truncate(time.Second), Kind: e.Kind, Who: news.Who, Text: clip(news.Text, 600)}
	})
	list := eventList{Events: page, Cursor: r.Head().Seq, More: next > 0}
	if list.More {
		list.Cursor = page[len(page)-1].Seq
	}
	return list, nil
}
