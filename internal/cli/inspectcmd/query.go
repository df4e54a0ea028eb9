package inspectcmd

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/cli/exit"
	"github.com/shirabe-agent/shirabe/internal/cli/flags"
	"github.com/shirabe-agent/shirabe/internal/cli/host"
	"github.com/shirabe-agent/shirabe/internal/cli/output"
	"github.com/shirabe-agent/shirabe/internal/plural"
	"github.com/shirabe-agent/shirabe/internal/query"
	"github.com/shirabe-agent/shirabe/internal/table"
	"github.com/shirabe-agent/shirabe/internal/term"
	"github.com/shirabe-agent/shirabe/tools/files"
)

// Query returns the query command.
func Query(h *host.Host) *cobra.Command {
	var docs docsFlags
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "query --docs PATH SQL",
		Short: "Run read-only SQL over the tables in your files",
		Long: `Run read-only SQL over CSV files, spreadsheets and the tables in documents, as an
agent does. sales.csv is the table sales. It needs no key.

The result is a table on a terminal and CSV in a pipe. Warnings, such as of cells
that could not be read or total rows that were left out, go to standard error.`,
		Example: `  shirabe query --docs ./data "SHOW TABLES"
  shirabe query --docs sales.csv "SELECT region, sum(amount) FROM sales GROUP BY 1"`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(docs.roots) == 0 || len(args) != 1 || strings.TrimSpace(args[0]) == "" {
				return errors.New(`query takes --docs PATH and one SQL statement in quotes, such as "SHOW TABLES"`)
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			folder, err := docs.open(h)
			if err != nil {
				return err
			}
			result, err := folder.Query(cmd.Context(), args[0])
			if errors.Is(err, shirabe.ErrInvalid) {
				// It may list tables or columns, a line for each, which are to stay lines.
				h.Log.Print(term.Red, term.Safe(err.Error()))
				return exit.Reported(err)
			}
			if err != nil {
				return err
			}
			return printResult(h, result, asJSON)
		},
	}
	f := cmd.Flags()
	f.StringArrayVar(&docs.roots, "docs", nil, "the `PATH` of a folder or file with tables (repeatable)")
	flags.AddEncoding(f, &docs.encoding)
	f.BoolVar(&asJSON, "json", false, "print {columns, rows, cut, files, warnings}")
	return cmd
}

func printResult(h *host.Host, result *files.QueryResult, asJSON bool) (err error) {
	switch {
	case asJSON:
		return output.JSON(result)
	case result.Description != "":
		return output.Text(result.Description)
	case term.IsTerminal(os.Stdout):
		err = output.Columns(alignedColumns(result), textRows(result))
	default:
		err = printCSV(result)
	}
	if result.Unit != "" {
		h.Log.Print(term.Dim, "Unit: "+term.OneLine(result.Unit))
	}
	for _, warning := range result.Warnings {
		h.Log.Print(term.Yellow, term.OneLine(warning))
	}
	if result.Cut {
		h.Log.Print(term.Yellow, fmt.Sprintf("Only the first %s fit in a result; go on with LIMIT and OFFSET.", plural.Count(len(result.Rows), "row")))
	}
	return err
}

func textRows(result *files.QueryResult) [][]string {
	rows := make([][]string, len(result.Rows))
	for i, row := range result.Rows {
		for _, cell := range row {
			rows[i] = append(rows[i], query.Text(cell))
		}
	}
	return rows
}

// alignedColumns puts a column with any number in it to the right.
func alignedColumns(result *files.QueryResult) []term.Column {
	columns := make([]term.Column, len(result.Columns))
	for i, name := range result.Columns {
		columns[i].Name = name
		for _, row := range result.Rows {
			if _, isNumber := row[i].(json.Number); isNumber {
				columns[i].Align = term.Right
			}
		}
	}
	return columns
}

func printCSV(result *files.QueryResult) error {
	var csv strings.Builder
	if err := table.New(result.Columns, textRows(result)).Write(&csv, table.CSV); err != nil {
		return err
	}
	_, err := fmt.Print(term.Content(csv.String()))
	return err
}
