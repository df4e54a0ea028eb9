package inspectcmd

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/shirabe-agent/shirabe/internal/cli/flags"
	"github.com/shirabe-agent/shirabe/internal/cli/host"
	"github.com/shirabe-agent/shirabe/internal/cli/output"
	"github.com/shirabe-agent/shirabe/internal/plural"
	"github.com/shirabe-agent/shirabe/internal/term"
	"github.com/shirabe-agent/shirabe/tools/files"
)

// Search returns the search command.
func Search(h *host.Host) *cobra.Command {
	const defaultLimit = 10
	var docs docsFlags
	var within string
	var limit int
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "search --docs PATH QUERY",
		Short: "Print the passages that an agent would find in your files",
		Long: `Print the passages that an agent would find in your files, best first. The index
is kept, and only files that have changed are read again.`,
		Example: `  shirabe search --docs ./handbook 経費 精算
  shirabe search --docs ./papers --limit 3 --json "heat pump efficiency"
  shirabe search --docs ./reports --path "2025*.pdf" "operating margin"`,
		Args: func(_ *cobra.Command, words []string) error {
			if len(docs.roots) == 0 || strings.TrimSpace(strings.Join(words, "")) == "" {
				return errors.New("search takes --docs PATH and a QUERY")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, words []string) error {
			folder, err := docs.open(h)
			if err != nil {
				return err
			}
			var hits []files.Hit
			summary, err := h.Indexed(func() (summary files.Summary, err error) {
				hits, summary, err = folder.SearchIn(cmd.Context(), within, strings.Join(words, " "), cmp.Or(limit, defaultLimit))
				return summary, err
			})
			switch {
			case err != nil:
				return err
			case asJSON:
				return output.JSONList(hits)
			case len(hits) == 0:
				h.Log.Print(term.Dim, "Nothing found in "+plural.Count(summary.Files, "file")+".")
			}
			return printHits(hits)
		},
	}
	f := cmd.Flags()
	f.StringArrayVar(&docs.roots, "docs", nil, "the `PATH` of a folder or file to search (repeatable)")
	f.StringVar(&within, "path", "", "search and read only this file, folder or `GLOB` among them")
	f.Var(flags.Count(&limit), "limit", fmt.Sprintf("the most passages to print (default %d)", defaultLimit))
	flags.AddEncoding(f, &docs.encoding)
	f.BoolVar(&asJSON, "json", false, "print [{source, page, text}]")
	return cmd
}

func printHits(hits []files.Hit) error {
	f := term.FormatOf(os.Stdout)
	var lines []string
	for i, hit := range hits {
		if i > 0 {
			lines = append(lines, "")
		}
		place := term.OneLine(hit.Source)
		if hit.Page > 0 {
			place += fmt.Sprintf(", page %d", hit.Page)
		}
		lines = append(append(lines, f.Paint(term.Cyan, place)), f.Wrap(0, "  ", strings.TrimSpace(hit.Text))...)
	}
	return output.Lines(lines)
}
