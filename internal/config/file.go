package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"belay/internal/problem"
	"belay/internal/text"
)

// maxFile also bounds how deeply a file can nest.
const maxFile = 256 << 10

// document is a settings file, with where each part was written.
type document struct {
	file       string
	data       []byte
	statements []statement
}

// statement is a [table] header, or a key and its value.
type statement struct {
	table      string // the header, or the one in force
	name       string // the whole key; "" for a header
	start, end int
	entries    []entry  // several for an inline table
	pairs      []string // for one [[table]] of a list, with all under it: its keys and values
}

// entry is one setting as it was written.
type entry struct {
	name    string
	values  []string
	literal string // the value in TOML
	offset  int
}

// open reads a settings file. One that is missing is empty.
func open(file string) (*document, error) {
	data, err := read(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		if e, ok := errors.AsType[*fs.PathError](err); ok {
			err = e.Err
		}
		return nil, problem.New(problem.Usage, "cannot read the settings in %s: %w", text.Line(file), err)
	}
	return parse(file, data)
}

func read(file string) ([]byte, error) {
	openFile := os.Open
	if isRepoFile(file) { // it arrives with a clone, so it may not be a link to the user's own files
		openFile = func(file string) (*os.File, error) { return os.OpenInRoot(filepath.Dir(file), RepoFileName) }
	}
	f, err := openFile(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxFile+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxFile {
		return nil, errors.New("it is larger than 256 KiB")
	}
	return text.Decode(data)
}

func parse(file string, data []byte) (*document, error) {
	d := &document{file: file, data: data}
	if err := toml.Unmarshal(data, &struct{}{}); err != nil {
		line := 1
		if e, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ = e.Position()
		}
		if strings.Contains(err.Error(), "U+00C2") && strings.ContainsRune(string(data), '\u00a0') { // the parser names its first byte
			err = errors.New("there is a no-break space, as in text copied from a web page; type a plain one")
		}
		return nil, d.faultAt(line, fmt.Errorf("not valid TOML: %s", strings.TrimPrefix(err.Error(), "toml: ")))
	}
	var parser unstable.Parser
	parser.Reset(data)
	for table := ""; parser.NextExpression(); {
		n := parser.Expression()
		name, start, end := keyOf(n)
		if n.Kind != unstable.KeyValue {
			table = name
			s := statement{table: table, start: start, end: end}
			if isTableList(table) {
				s.pairs, s.end = []string{}, d.lineEnd(end)-1
				s.entries = []entry{{name: table, offset: start, values: []string{"{}"}}}
			}
			d.statements = append(d.statements, s)
			continue
		}
		if isTableList(table) {
			s := &d.statements[len(d.statements)-1]
			s.pairs, s.end = append(s.pairs, string(data[start:endOf(n)])), endOf(n)
			s.entries[0].values[0] = inlineTable(s.pairs)
			continue
		}
		entries, err := d.entries(table, n)
		if err != nil {
			return nil, err
		}
		d.statements = append(d.statements, statement{table: table, name: join(table, name), start: start, end: endOf(n), entries: entries})
	}
	return d, parser.Error()
}

// keyOf gives a node's dotted key, and where it starts and ends.
func keyOf(n *unstable.Node) (name string, start, end int) {
	var parts []string
	for it := n.Key(); it.Next(); {
		if parts == nil {
			start = int(it.Node().Raw.Offset)
		}
		parts, end = append(parts, string(it.Node().Data)), endOf(it.Node())
	}
	return strings.Join(parts, "."), start, end
}

func endOf(n *unstable.Node) int { return int(n.Raw.Offset + n.Raw.Length) }

func join(table, name string) string { return strings.TrimPrefix(table+"."+name, ".") }

// entries flattens a key and its value.
func (d *document) entries(table string, n *unstable.Node) ([]entry, error) {
	name, start, end := keyOf(n)
	name = join(table, name)
	if len(name) > 200 {
		return nil, d.fault(start, fmt.Errorf("unknown setting %q", text.Clip(name, 60)))
	}
	e := entry{name: fullName(name), offset: start, literal: string(bytes.TrimLeft(d.data[end:endOf(n)], "= \t"))}
	var inner []entry
	switch value := n.Value(); value.Kind {
	case unstable.InlineTable:
		if isTableList(name) {
			e.values = []string{d.inlineText(value)}
			break
		}
		for it := value.Children(); it.Next(); {
			more, err := d.entries(name, it.Node())
			if err != nil {
				return nil, err
			}
			inner = append(inner, more...)
		}
		return inner, nil
	case unstable.Array:
		for it := value.Children(); it.Next(); {
			kind := it.Node().Kind
			if isTableList(name) && kind == unstable.InlineTable {
				e.values = append(e.values, d.inlineText(it.Node()))
				continue
			}
			if name == portsKey && kind != unstable.String && kind != unstable.Integer {
				return nil, d.fault(start, fmt.Errorf("%s holds only whole numbers, as in [5432, 6379]", name))
			}
			if name != portsKey && kind != unstable.String {
				return nil, d.fault(start, fmt.Errorf("a list holds only text in quotes, and %s holds something else", name))
			}
			e.values = append(e.values, string(it.Node().Data))
		}
	default:
		e.values = []string{string(value.Data)}
	}
	return []entry{e}, nil
}

// inlineText gives an inline table as it was written, less its comments.
func (d *document) inlineText(table *unstable.Node) string {
	var pairs []string
	for it := table.Children(); it.Next(); {
		_, start, _ := keyOf(it.Node())
		pairs = append(pairs, string(d.data[start:endOf(it.Node())]))
	}
	return inlineTable(pairs)
}

func (d *document) fault(offset int, err error) *problem.Error {
	return d.faultAt(1+bytes.Count(d.data[:offset], []byte("\n")), err)
}

func (d *document) faultAt(line int, err error) *problem.Error {
	return problem.New(problem.Usage, "%s:%d: %s", text.Line(d.file), line, text.Clip(text.Line(err.Error()), 400))
}
