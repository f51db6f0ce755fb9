package config

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"belay/internal/problem"
	"belay/internal/text"
)

//go:embed init.toml
var initTemplate string

// Set gives a key its values in a settings file, and leaves the rest of the
// file, comments included, as it is. A list takes any number of values,
// or one that is written as in the file, such as [] or ["a", "b"].
func Set(file, name string, values []string) error {
	if len(values) == 1 && strings.HasPrefix(values[0], "[") {
		if d, err := parse(file, []byte(name+" = "+values[0])); err == nil && len(d.statements) == 1 {
			values = d.statements[0].entries[0].values
		}
	}
	k, err := new(Settings).assign(file, fullName(name), values)
	if err != nil {
		return problem.New(problem.Usage, "%s", text.Line(err.Error()))
	}
	literal := k.shown()
	switch { // text is written as it was typed, so that ~ stays ~
	case k.list != nil, len(values) == 0:
		literal = tomlList(values)
	case k.text != nil, k.duration != nil:
		literal = tomlString(values[0])
	}
	d, err := open(file)
	if err != nil {
		return err
	}
	if d, err = d.withoutTables(k.name); err != nil {
		return err
	}
	return d.save(d.with(entry{name: k.name, literal: literal}))
}

// Unset removes a key from a settings file, even one that Load would refuse.
func Unset(file, name string) error {
	d, err := open(file)
	if err != nil {
		return err
	}
	name = fullName(name)
	rest, err := d.withoutTables(name)
	if err != nil {
		return err
	}
	if len(rest.data) < len(d.data) {
		return d.save(rest.data)
	}
	isIt := func(e entry) bool { return e.name == name }
	for _, s := range d.statements {
		if slices.ContainsFunc(s.entries, isIt) {
			return d.save(d.rewritten(s, slices.DeleteFunc(s.entries, isIt)))
		}
	}
	if _, err := new(Settings).key(name); err != nil {
		return problem.New(problem.Usage, "%w", err)
	}
	return nil
}

// Init writes a short belay.toml, unless there is one.
func Init(root string, checks []string) error {
	line := `# checks = ["make test"]`
	if checks != nil {
		line = "checks = " + tomlList(checks)
	}
	file := RepoFile(root)
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return problem.New(problem.Usage, "%s exists already, and was left as it is", text.Line(file)).Then("belay config")
	}
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(f, initTemplate, line)
	if err = errors.Join(err, f.Close()); err != nil {
		return errors.Join(err, os.Remove(file))
	}
	return nil
}

// with gives the file's text with e set: where it is now, or else in the nearest table that can hold it.
func (d *document) with(e entry) []byte {
	table := ""
	for _, s := range d.statements {
		if s.name == "" && holds(s.table, e.name) && len(s.table) > len(table) {
			table = s.table
		}
		if s.name != "" && (s.name == e.name || holds(s.name, e.name)) {
			others := slices.DeleteFunc(s.entries, func(old entry) bool { return old.name == e.name })
			return d.rewritten(s, append(others, e))
		}
	}
	group, _, dotted := strings.Cut(e.name, ".")
	at, opened := -1, table != "" || !dotted
	for _, s := range d.statements {
		if s.table == table {
			at, opened = d.lineEnd(s.end), opened || holds(group, s.name)
		}
	}
	switch {
	case !opened:
		return d.inserted(len(d.data), "\n["+group+"]\n"+e.line(group)+"\n")
	case at >= 0:
		return d.inserted(at, e.line(table)+"\n")
	case len(d.statements) == 0:
		return d.inserted(len(d.data), e.line(table)+"\n")
	}
	return d.inserted(0, e.line(table)+"\n\n") // above the first table, and the comments on it
}

// withoutTables removes every [[name]], with all under it.
func (d *document) withoutTables(name string) (*document, error) {
	rest := &document{data: d.data}
	for _, s := range slices.Backward(d.statements) {
		if s.pairs != nil && s.table == name {
			rest.data = rest.rewritten(s, nil)
		}
	}
	return parse(d.file, rest.data)
}

func holds(table, name string) bool { return strings.HasPrefix(name, table+".") }

func (e entry) line(table string) string {
	return strings.TrimPrefix(e.name, table+".") + " = " + e.literal
}

func (d *document) lineEnd(offset int) int {
	if i := bytes.IndexByte(d.data[offset:], '\n'); i >= 0 {
		return offset + i + 1
	}
	return len(d.data)
}

func (d *document) inserted(at int, lines string) []byte {
	switch {
	case at == 0:
		lines = strings.TrimPrefix(lines, "\n")
	case d.data[at-1] != '\n':
		lines = "\n" + lines
	}
	return d.spliced(at, at, lines)
}

// rewritten replaces a statement by a line for each entry.
func (d *document) rewritten(s statement, entries []entry) []byte {
	var lines []string
	for _, e := range entries {
		lines = append(lines, e.line(s.table))
	}
	if lines == nil { // the line goes too, unless it has a comment
		s.start = bytes.LastIndexByte(d.data[:s.start], '\n') + 1
		end := d.lineEnd(s.end)
		s.end = end - len(bytes.TrimLeft(d.data[s.end:end], " \t\r\n"))
	}
	return d.spliced(s.start, s.end, strings.Join(lines, "\n"))
}

func (d *document) spliced(start, end int, lines string) []byte {
	if bytes.Contains(d.data, []byte("\r\n")) {
		lines = strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n").Replace(lines)
	}
	return slices.Concat(d.data[:start], []byte(lines), d.data[end:])
}

// save replaces the file in one step, through a link if it is one, and only by text that parses.
func (d *document) save(data []byte) error {
	if _, err := parse(d.file, data); err != nil {
		return problem.New(problem.Usage, "the change does not fit how the file is laid out, so make it by hand: %w", err)
	}
	file, mode := d.file, fs.FileMode(0o644)
	if info, err := os.Stat(file); err == nil {
		if file, err = filepath.EvalSymlinks(file); err != nil {
			return err
		}
		mode = info.Mode().Perm()
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(file), ".belay-settings-*")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.Write(data)
	if err := errors.Join(err, f.Chmod(mode), f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), file)
}

func tomlString(s string) string {
	var b strings.Builder
	for _, r := range s {
		switch {
		case r == '"' || r == '\\':
			b.WriteString(`\` + string(r))
		case unicode.IsControl(r):
			fmt.Fprintf(&b, `\u%04X`, r)
		default:
			b.WriteRune(r)
		}
	}
	return `"` + b.String() + `"`
}

func tomlList(items []string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = tomlString(item)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
