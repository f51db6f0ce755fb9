package view

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"belay/internal/inspect"
	"belay/internal/run"
	"belay/internal/text"
)

// Runs lists runs, a line each.
func Runs(runs []run.Summary) string {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "RUN\tSTATE\tGATED\tSTARTED\tGOAL")
	for _, r := range runs {
		fmt.Fprintf(table, "%s\t%s\t%d/%d\t%s\t%s\n", r.ID, r.State, r.Gated, r.Planned, r.Created.Local().Format("Jan _2 15:04"), text.Clip(text.Line(r.Goal), 36))
	}
	table.Flush()
	return out.String()
}

// AllRuns lists the runs of several repositories, a line each. A mark shows those that need someone.
func AllRuns(runs []inspect.Listed, home string) string {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "  RUN\tSTATE\tGATED\tREPOSITORY\tGOAL")
	for _, r := range runs {
		mark, where := " ", r.Repository
		if r.NeedsSomeone {
			mark = "!"
		}
		if rest, ok := strings.CutPrefix(where, home+"/"); ok && home != "" {
			where = "~/" + rest
		}
		fmt.Fprintf(table, "%s %s\t%s\t%d/%d\t%s\t%s\n", mark, r.ID, r.State, r.Gated, r.Planned, text.Line(where), text.Clip(text.Line(r.Goal), 28))
	}
	table.Flush()
	return out.String()
}
