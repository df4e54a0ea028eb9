package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/extract"
	"github.com/shirabe-agent/shirabe/internal/term"
)

func (a *app) readCommand() *cobra.Command {
	var r recipe
	var asJSON, plain bool
	cmd := &cobra.Command{
		Use:   "read PATH|URL",
		Short: "Print the text that an agent would get from a file or a page",
		Long: `Print the text that an agent would get from a page or a file: HTML, PDF, DOCX,
XLSX, PPTX, CSV, Markdown or plain text. The path - is standard input.`,
		Example: `  shirabe read report.pdf
  shirabe read https://go.dev/doc/effective_go --plain
  shirabe read old.txt --encoding shift_jis --json`,
		Args: takes("PATH|URL"),
		RunE: func(cmd *cobra.Command, args []string) error {
			doc, err := r.readSource(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			if doc.Unread != "" {
				a.log.Print(term.Yellow, term.OneLine(args[0]+": "+doc.Unread))
			}
			a.warnOfSecrets(args[0], doc.Masked.Count)
			// Standard input has no name to tell Markdown from other text by.
			if plain && (!doc.Verbatim || args[0] == "-" && !doc.Paged) {
				doc.Pages = slices.Clone(doc.Pages)
				for i, page := range doc.Pages {
					doc.Pages[i] = extract.Plain(page)
				}
			}
			if asJSON {
				return printJSON(struct {
					Title  string   `json:"title"`
					Date   string   `json:"date,omitempty"`
					Pages  []string `json:"pages"`
					Unread string   `json:"unread,omitempty"`
				}{doc.Title, doc.Date, doc.Pages, doc.Unread})
			}
			return printText(joinPages(doc.Pages, doc.Paged && !plain))
		},
	}
	f := cmd.Flags()
	f.BoolVar(&plain, "plain", false, "drop Markdown marks, link targets and page numbers")
	f.BoolVar(&asJSON, "json", false, "print {title, pages: [text]}")
	addEncoding(f, &r.Encoding)
	addAllowHost(f, &r.AllowHosts)
	return cmd
}

func (r *recipe) readSource(ctx context.Context, source string) (extract.Document, error) {
	if scheme, _, ok := strings.Cut(strings.ToLower(source), "://"); ok && (scheme == "http" || scheme == "https") {
		fetcher, err := r.fetcher()
		if err != nil {
			return extract.Document{}, err
		}
		page, err := fetcher.Read(ctx, source)
		text := document.Document{Title: page.Title, Date: page.Date, Pages: page.Pages, Paged: page.Paged, Verbatim: page.Verbatim, Unread: page.Unread}
		return extract.Document{Document: text}, err
	}
	// Opening or reading a pipe can block for ever.
	doc, err := untilDone(ctx, func() (doc extract.Document, err error) {
		f := os.Stdin
		if source != "-" {
			f, err = os.Open(source)
			if err != nil {
				return doc, err
			}
			defer f.Close()
		}
		return extract.Read(ctx, f, extract.Options{Name: source, Encoding: r.Encoding})
	})
	if _, unopened := errors.AsType[*os.PathError](err); unopened {
		return doc, unreadable(source, err)
	} else if err != nil {
		return doc, usage("%s: %w", source, err)
	}
	return doc, nil
}

func joinPages(pages []string, numbered bool) string {
	var b strings.Builder
	for i, page := range pages {
		if numbered {
			fmt.Fprintf(&b, "[page %d]\n", i+1)
		}
		b.WriteString(page + "\n\n")
	}
	return b.String()
}
