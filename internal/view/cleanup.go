package view

import (
	"strings"

	"belay/internal/cleanup"
	"belay/internal/text"
)

// CleanupPlan previews what belay clean would remove, and what it leaves.
func CleanupPlan(c *cleanup.Plan, style Style) string {
	p := &page{Style: style}
	if len(c.Remove) == 0 {
		p.linef("There is nothing to remove.")
	} else {
		p.cleanupItems(strings.TrimSuffix("To remove, "+text.Size(c.Bytes), ", 0 B"), c.Remove)
	}
	if len(c.Keep) > 0 {
		p.cleanupItems("To keep", c.Keep)
	}
	return p.String()
}

func (p *page) cleanupItems(title string, items []cleanup.Item) {
	p.linef("%s", p.Bold(title))
	for _, item := range items {
		size, note := "", ""
		if item.Bytes > 0 {
			size = text.Size(item.Bytes)
		}
		if item.Note != "" {
			note = p.Dim(" (" + text.Line(item.Note) + ")")
		}
		p.linef("  %-9s %10s  %s%s", item.Kind, size, text.Line(item.Name), note)
	}
}
