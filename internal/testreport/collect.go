package testreport

import (
	"strings"

	"belay/internal/text"
)

// The limits of a report. Past them, tests are counted and not named.
const (
	maxNames     = 200_000
	maxNameBytes = 32 << 20
	maxGroups    = 20_000
	maxName      = 1000 // characters
)

// collector builds a report, and keeps it and all unfinished batches within the limits.
type collector struct {
	root   string // the directory that is cut from absolute paths
	report Report
	index  map[Location]int
	used   usage
}

type usage struct{ names, bytes, groups int }

func newCollector(root string) *collector {
	return &collector{root: strings.TrimSuffix(slashed(root), "/") + "/", index: map[Location]int{}}
}

func slashed(file string) string { return strings.ReplaceAll(file, `\`, "/") }

// keep copies text, so that it does not hold on to the chunk of output that it was cut from.
func keep(s string) string {
	return strings.Clone(text.Clip(strings.ToValidUTF8(s, "?"), maxName))
}

func (c *collector) merge(g Group) {
	i, ok := c.index[g.Location]
	if !ok && len(c.index) >= maxGroups {
		c.report.Truncated = true
		g.Location = Location{Runner: g.Runner}
		i, ok = c.index[g.Location]
	}
	if !ok {
		c.index[g.Location] = len(c.report.Groups)
		c.report.Groups = append(c.report.Groups, g)
		return
	}
	into := &c.report.Groups[i]
	for _, s := range statuses {
		*into.names(s) = append(*into.names(s), *g.names(s)...)
	}
	into.Unnamed = into.Unnamed.plus(g.Unnamed)
	into.Partial, into.Broken = into.Partial || g.Partial, into.Broken || g.Broken
}

// batch holds the results of one invocation of a runner, until its summary line.
type batch struct {
	collector *collector
	runner    Runner
	dir, task string
	groups    map[string]*pendingGroup
	order     []*pendingGroup
	own       usage
}

type pendingGroup struct {
	Group
	stated   Counts          // what the runner counted for this file
	failures map[string]bool // the names in Failed
}

func (b *batch) relative(file string) string {
	file = slashed(file)
	if b.collector.root != "/" {
		file = strings.TrimPrefix(file, b.collector.root)
	}
	return keep(strings.TrimPrefix(file, "./"))
}

func (b *batch) group(file string) *pendingGroup {
	if g := b.groups[file]; g != nil {
		return g
	}
	if file != "" && b.collector.used.groups >= maxGroups {
		b.collector.report.Truncated = true
		return b.group("")
	}
	if b.groups == nil {
		b.groups = map[string]*pendingGroup{}
	}
	g := &pendingGroup{Group: Group{Location: Location{Runner: b.runner, Dir: b.dir, Task: b.task, Path: b.relative(file)}}}
	b.groups[keep(file)], b.order = g, append(b.order, g)
	b.own.groups++
	b.collector.used.groups++
	return g
}

// add records a result. The last tenth of each limit is kept for failures.
func (b *batch) add(file, name string, s status) {
	g, tenths := b.group(file), 9
	if s == failed {
		tenths = 10
	}
	if b.collector.used.names >= maxNames/10*tenths || b.collector.used.bytes >= maxNameBytes/10*tenths {
		b.collector.report.Truncated = true
		*g.Unnamed.of(s)++
		return
	}
	name = keep(name)
	*g.names(s) = append(*g.names(s), name)
	b.own.names, b.own.bytes = b.own.names+1, b.own.bytes+len(name)
	b.collector.used.names, b.collector.used.bytes = b.collector.used.names+1, b.collector.used.bytes+len(name)
	if s == failed {
		if g.failures == nil {
			g.failures = map[string]bool{}
		}
		g.failures[name] = true
	}
}

// addFailureOnce records a failure that the runner may have named already.
func (b *batch) addFailureOnce(file, name string) {
	if !b.group(file).failures[keep(name)] {
		b.add(file, name, failed)
	}
}

// commit moves the batch to the report. Whatever the runner's totals count
// beyond the batch is recorded as unnamed tests of an unknown file.
func (b *batch) commit(totals Counts) {
	for _, g := range b.order {
		g.Unnamed = g.Unnamed.plus(g.stated.minus(g.Counts()))
		totals = totals.minus(g.Counts())
		b.collector.merge(g.Group)
	}
	if totals.Total() > 0 || len(b.order) == 0 {
		b.collector.merge(Group{Location: Location{Runner: b.runner, Dir: b.dir, Task: b.task}, Unnamed: totals})
	}
	b.own.names, b.own.bytes = 0, 0 // They now belong to the report.
	b.discard()
}

// commitIfAny keeps what a runner printed before it stopped without a summary.
func (b *batch) commitIfAny() {
	if len(b.order) > 0 {
		b.commit(Counts{})
	}
}

func (b *batch) discard() {
	b.collector.used = usage{b.collector.used.names - b.own.names, b.collector.used.bytes - b.own.bytes, b.collector.used.groups - b.own.groups}
	b.groups, b.order, b.own = nil, nil, usage{}
}
