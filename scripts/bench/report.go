package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

// report prints Markdown as the figures come, and the targets at the end.
type report struct {
	out     io.Writer
	targets [][]string
	remarks []string
}

func (r *report) section(title, format string, args ...any) {
	fmt.Fprintf(r.out, "\n### %s\n\n%s\n", title, fmt.Sprintf(format, args...))
}

func (r *report) table(head []string, rows ...[]string) {
	fmt.Fprintf(r.out, "\n| %s |\n|%s\n", strings.Join(head, " | "), strings.Repeat("---|", len(head)))
	for _, row := range rows {
		fmt.Fprintf(r.out, "| %s |\n", strings.Join(row, " | "))
	}
}

// results prints times, and memory if it was measured.
func (r *report) results(f field) {
	head := []string{"Contender", "Median", "Range", "Rounds", "Peak PSS, all processes", "Peak RSS, belay alone"}
	if !slices.ContainsFunc(f.present(), func(c *contender) bool { return c.peak.tree > 0 }) {
		head = head[:4]
	}
	var rows [][]string
	for _, c := range f.present() {
		span := duration(slices.Min(c.times)) + " to " + duration(slices.Max(c.times))
		row := []string{c.name, duration(c.median()), span, fmt.Sprint(len(c.times)), mebibytes(c.peak.tree), mebibytes(c.peak.own)}
		rows = append(rows, row[:len(head)])
	}
	r.table(head, rows...)
}

// medians gives a row for each contender of some columns, which all have the same ones. One that was not timed has no figure.
func medians(columns []field) (rows [][]string) {
	for i, first := range columns[0] {
		row := []string{first.name}
		for _, column := range columns {
			if c := column[i]; len(c.times) > 0 {
				row = append(row, duration(c.median()))
			} else {
				row = append(row, "")
			}
		}
		rows = append(rows, row)
	}
	return rows
}

func (r *report) target(what, target, measured string, met bool) {
	verdict := "**no**"
	if met {
		verdict = "yes"
	}
	r.targets = append(r.targets, []string{what, target, measured, verdict})
}

func (r *report) atMost(what string, value, limit float64, unit string) {
	r.target(what, fmt.Sprintf("at most %g%s", limit, unit), fmt.Sprintf("%.3g%s", value, unit), value <= limit)
}

// faster sets a target for speed beside a rival, if the rival ran.
func (r *report) faster(what string, c, rival *contender, factor float64) {
	if rival != nil {
		speed := rival.over(c)
		r.target(what+": speed beside "+rival.name, fmt.Sprintf("at least %gx", factor), fmt.Sprintf("%.2fx", speed), speed >= factor)
	}
}

// lighter sets a target for memory beside a rival, if the rival ran.
func (r *report) lighter(what string, c, rival *contender, factor float64) {
	if rival != nil {
		r.atMost(what+": memory beside "+rival.name, float64(c.peak.tree)/float64(rival.peak.tree), factor, "x")
	}
}

func (r *report) summarize() {
	if len(r.targets) > 0 {
		r.section("Targets", "Ratios are of medians from the tables above.")
		r.table([]string{"Figure", "Target", "Measured", "Met"}, r.targets...)
	}
	for _, remark := range r.remarks {
		fmt.Fprintf(r.out, "\n%s\n", remark)
	}
}

func duration(d time.Duration) string {
	switch ms := d.Seconds() * 1000; {
	case ms < 100:
		return fmt.Sprintf("%.1f ms", ms)
	case ms < 1000:
		return fmt.Sprintf("%.0f ms", ms)
	}
	return fmt.Sprintf("%.2f s", d.Seconds())
}

func mebibytes(kibibytes int) string {
	if kibibytes == 0 {
		return ""
	}
	return fmt.Sprintf("%.0f MiB", float64(kibibytes)/1024)
}

// count writes a number with thousands separators.
func count(n int) string {
	if n < 1000 {
		return fmt.Sprint(n)
	}
	return fmt.Sprintf("%s,%03d", count(n/1000), n%1000)
}
