package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/text"
)

// reportOptions say how to give a workflow's result.
type reportOptions struct{ format, file string }

func reportFlags(cmd *cobra.Command, o *reportOptions) {
	formats := []string{"md", "json", "sarif"}
	cmd.Flags().Func("format", "the report's `format`: md, json or sarif", func(s string) error {
		o.format = strings.ToLower(s)
		if !slices.Contains(formats, o.format) {
			return errors.New("give md, json or sarif")
		}
		return nil
	})
	choices(cmd, "format", formats...)
	cmd.Flags().StringVarP(&o.file, "output", "o", "", "write the report to this `file`, in the format of its extension")
}

func (a *app) workflowReportCommand() *cobra.Command {
	var o reportOptions
	cmd := a.reading(&cobra.Command{Use: "report [RUN]", Short: "Print what a workflow returned"},
		func(_ context.Context, _ *engine.Engine, r *run.Run) error {
			if a.json {
				o.format = "json"
			}
			return a.printResult(r, o)
		})
	reportFlags(cmd, &o)
	return cmd
}

// printResult gives findings as a report, text as text, and any other result as JSON.
func (a *app) printResult(r *run.Run, o reportOptions) error {
	result, err := a.engine.Inspect().Export(r)
	if err != nil {
		return err
	}
	var out []byte
	var said string
	format := cmp.Or(o.format, map[string]string{".json": "json", ".sarif": "sarif"}[strings.ToLower(filepath.Ext(o.file))], "md")
	switch report, isReport := a.view(r).Findings(result); {
	case isReport:
		out, err = report.Render(format)
	case format == "sarif":
		return problem.New(problem.Usage, "run %s returned no list of findings, which SARIF needs", r.ID)
	case len(result) == 0 || format == "md" && string(result) == "null":
	case format == "md" && json.Unmarshal(result, &said) == nil:
		out = []byte(said + "\n")
	default:
		var indented bytes.Buffer
		err = json.Indent(&indented, result, "", "  ")
		out = append(indented.Bytes(), '\n')
	}
	switch {
	case err != nil:
	case o.file != "":
		err = os.WriteFile(o.file, out, 0o644)
	case format == "md":
		_, err = io.WriteString(a.out, text.Block(string(out)))
	default:
		_, err = a.out.Write(out)
	}
	return err
}
