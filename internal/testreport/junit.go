package testreport

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/joshdk/go-junit"
)

// The library holds a whole file in memory, once for each level of nesting. A file past
// maxNamedXML or maxXMLDepth is only counted, and one past maxXML is refused.
const (
	maxNamedXML = 16 << 20
	maxXMLDepth = 16
	maxXML      = 256 << 20
)

// ReportFiles lists the regular files that a check's report key names. A directory stands for the XML files
// under it. It follows no links to directories.
func ReportFiles(root fs.FS, glob string) ([]string, error) {
	var files []string
	err := doublestar.GlobWalk(root, glob, func(file string, entry fs.DirEntry) error {
		if entry.Type().IsRegular() {
			files = append(files, file)
		} else if entry.IsDir() && file == glob {
			var err error
			files, err = ReportFiles(root, glob+"/**/*.xml")
			return err
		}
		return nil
	}, doublestar.WithNoFollow())
	if err != nil {
		return nil, fmt.Errorf("find the reports %s: %w", glob, err)
	}
	return files, nil
}

// ReadJUnit reads the JUnit XML files that glob names. If there are none, the report is not Recognized.
// The check wrote the files, so root should come from os.Root, which no link can lead out of.
func ReadJUnit(root fs.FS, glob string) (Report, error) {
	files, err := ReportFiles(root, glob)
	if err != nil {
		return Report{}, err
	}
	b := batch{collector: newCollector(""), runner: JUnit}
	for _, file := range files {
		if err := readJUnitFile(&b, root, file); err != nil {
			return Report{}, fmt.Errorf("read the JUnit report %s: %w", file, err)
		}
	}
	return b.collector.report, nil
}

func readJUnitFile(b *batch, root fs.FS, name string) error {
	file, err := root.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	totals, small, err := countJUnit(file)
	if err != nil {
		return err
	}
	if small {
		data, err := fs.ReadFile(root, name)
		if err != nil {
			return err
		}
		// The library refuses some valid XML, such as "]]>" in an attribute. The counts still hold.
		if suites, err := junit.Ingest(data); err == nil && len(suites) > 0 {
			addSuites(b, suites)
			b.commit(Counts{})
			return nil
		}
	}
	b.collector.report.Truncated = b.collector.report.Truncated || totals.Total() > 0
	b.commit(totals)
	return nil
}

// countJUnit counts test cases as it reads, and reports whether the file is small enough to be loaded.
func countJUnit(r io.Reader) (totals Counts, small bool, err error) {
	decoder := xml.NewDecoder(io.LimitReader(r, maxXML))
	depth, deepest, result := 0, 0, passed
	for {
		token, err := decoder.RawToken()
		switch {
		case errors.Is(err, io.EOF) && (depth != 0 || deepest == 0):
			return totals, false, errors.New("it is not a whole XML document of at most 256 MiB")
		case errors.Is(err, io.EOF):
			return totals, deepest <= maxXMLDepth && decoder.InputOffset() <= maxNamedXML, nil
		case err != nil:
			return totals, false, err
		}
		switch token := token.(type) {
		case xml.StartElement:
			depth++
			deepest = max(deepest, depth)
			switch token.Name.Local {
			case "testcase":
				result = passed
			case "failure", "error":
				result = failed
			case "skipped":
				result = skipped
			}
		case xml.EndElement:
			depth--
			if token.Name.Local == "testcase" {
				*totals.of(result)++
			}
		}
	}
}

func addSuites(b *batch, suites []junit.Suite) {
	for _, suite := range suites {
		for _, t := range suite.Tests {
			where := cmp.Or(t.Properties["file"], t.Classname, suite.Name)
			name := t.Name
			if t.Classname != "" && t.Classname != where && t.Classname != name {
				name = t.Classname + separator + name
			}
			switch {
			case t.Status == junit.StatusError && t.Message == "collection failure": // pytest
				b.group(cmp.Or(t.Properties["file"], t.Name)).Broken = true
			case t.Status == junit.StatusPassed:
				b.add(where, name, passed)
			case t.Status == junit.StatusSkipped:
				b.add(where, name, skipped)
			case t.Name == where && isScriptFile(where): // Vitest
				b.group(where).Broken = true
			default:
				b.add(where, name, failed)
			}
		}
		addSuites(b, suite.Suites)
	}
}
