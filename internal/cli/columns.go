package cli

import (
	"strings"
	"text/tabwriter"

	"belay/internal/text"
)

// columns aligns rows, whose cells may hold anything.
func columns(rows [][]string) string {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i := range row {
			row[i] = text.Line(row[i])
		}
		_, _ = table.Write([]byte(strings.TrimRight(strings.Join(row, "\t"), "\t") + "\n")) // it writes to memory
	}
	table.Flush()
	return out.String()
}
