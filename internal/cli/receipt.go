package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/problem"
	"belay/internal/receipt"
	"belay/internal/run"
	"belay/internal/text"
)

func (a *app) receiptCommand() *cobra.Command {
	var name, file string
	cmd := a.reading(&cobra.Command{
		Use:   "receipt [RUN]",
		Short: "Show or export what was asked, changed, checked and judged",
		Long: `Write a run's receipt. The json and dsse formats are signed, for belay verify;
md fits a pull request's description, and html is one self-contained page.
A run that is not finalized gives a preview, which does not verify.`,
		Example: `  belay receipt
  belay receipt -o receipt.html
  belay receipt -o receipt.json`,
	}, func(ctx context.Context, e *engine.Engine, r *run.Run) error {
		if a.json && name == "" {
			name = string(receipt.JSON)
		}
		format, err := receipt.ChooseFormat(name, file)
		if err != nil {
			return err
		}
		if a.json && format != receipt.JSON && format != receipt.DSSE {
			return problem.New(problem.Usage, "--json cannot go with --format %s", format)
		}
		data, err := e.Inspect().Receipt(ctx, r, format)
		if err != nil {
			return err
		}
		if file == "" || file == "-" {
			_, err = a.out.Write(data)
			return err
		}
		return a.saveReceipt(r, file, data)
	})
	cmd.Flags().StringVar(&name, "format", "", "the `format`: md, json, html or dsse (default: by the file's name, or md)")
	cmd.Flags().StringVarP(&file, "output", "o", "", "write to this `file`")
	return cmd
}

func (a *app) saveReceipt(r *run.Run, file string, data []byte) error {
	if err := os.WriteFile(file, data, 0o666); err != nil {
		return problem.New(problem.Usage, "cannot write the receipt: %w", err)
	}
	what := "the receipt"
	if r.Finalized == nil || r.Finalized.Receipt == "" {
		what = "an unsigned preview"
	}
	_, err := fmt.Fprintf(a.errOut, "Wrote %s of run %s to %s\n", what, r.ID, text.Line(file))
	return err
}
