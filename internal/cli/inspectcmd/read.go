// Package inspectcmd has the commands that show what an agent would get, with no
// key: read, search and models.
package inspectcmd

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/shirabe-agent/shirabe/internal/cli/exit"
	"github.com/shirabe-agent/shirabe/internal/cli/flags"
	"github.com/shirabe-agent/shirabe/internal/cli/host"
	"github.com/shirabe-agent/shirabe/internal/cli/input"
	"github.com/shirabe-agent/shirabe/internal/cli/output"
	"github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/extract"
	"github.com/shirabe-agent/shirabe/internal/spec"
	"github.com/shirabe-agent/shirabe/internal/term"
)

// Read returns the read command.
func Read(h *host.Host) *cobra.Command {
	var settings spec.Settings
	var asJSON, plain bool
	cmd := &cobra.Command{
		Use:   "read PATH|URL",
		Short: "Print the text that an agent would get from a file or a page",
		Long: `Print the text that an agent would get from a page or a file: HTML, PDF, Office,
mail, CSV, Markdown or plain text. Scans need Tesseract, and old Office files, RTF
and OpenDocument need LibreOffice. The path - is standard input.`,
		Example: `  shirabe read report.pdf
  shirabe read https://go.dev/doc/effective_go --plain
  shirabe read old.txt --encoding shift_jis --json`,
		Args: flags.Takes("PATH|URL"),
		RunE: func(cmd *cobra.Command, args []string) error {
			doc, err := readSource(cmd.Context(), &settings, args[0])
			if err != nil {
				return err
			}
			if doc.Unread != "" {
				h.Log.Print(term.Yellow, term.OneLine(args[0]+": "+doc.Unread))
			}
			input.Reader{Log: h.Log}.WarnOfSecrets(args[0], doc.Masked.Count)
			// Standard input has no name to tell Markdown from other text by.
			if plain && (!doc.Verbatim || args[0] == "-" && !doc.Paged) {
				doc.Pages = slices.Clone(doc.Pages)
				for i, page := range doc.Pages {
					doc.Pages[i] = extract.Plain(page)
				}
			}
			if asJSON {
				return output.JSON(struct {
					Title  string   `json:"title"`
					Date   string   `json:"date,omitempty"`
					Pages  []string `json:"pages"`
					Unread string   `json:"unread,omitempty"`
				}{doc.Title, doc.Date, doc.Pages, doc.Unread})
			}
			return output.Text(input.JoinPages(doc.Pages, doc.Paged && !plain))
		},
	}
	f := cmd.Flags()
	f.BoolVar(&plain, "plain", false, "drop Markdown marks, link targets and page numbers")
	f.BoolVar(&asJSON, "json", false, "print {title, pages: [text]}")
	flags.AddEncoding(f, &settings.Encoding)
	flags.AddAllowHost(f, &settings.AllowHosts)
	return cmd
}

func readSource(ctx context.Context, settings *spec.Settings, source string) (extract.Document, error) {
	if scheme, _, ok := strings.Cut(strings.ToLower(source), "://"); ok && (scheme == "http" || scheme == "https") {
		fetcher, err := host.NewFetcher(settings)
		if err != nil {
			return extract.Document{}, err
		}
		page, err := fetcher.Read(ctx, source)
		text := document.Document{Title: page.Title, Date: page.Date, Pages: page.Pages, Paged: page.Paged, Verbatim: page.Verbatim, Unread: page.Unread}
		return extract.Document{Document: text}, err
	}
	// Opening or reading a pipe can block for ever.
	doc, err := input.UntilDone(ctx, func() (doc extract.Document, err error) {
		f := os.Stdin
		if source != "-" {
			f, err = os.Open(source)
			if err != nil {
				return doc, err
			}
			defer f.Close()
		}
		return extract.Read(ctx, f, extract.Options{Name: source, Encoding: settings.Encoding, ReadImages: true})
	})
	if _, unopened := errors.AsType[*os.PathError](err); unopened {
		return doc, input.Unreadable(source, err)
	}
	if err != nil {
		return doc, exit.Usage("%s: %w", source, err)
	}
	return doc, nil
}
