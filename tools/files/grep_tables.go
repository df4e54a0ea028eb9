package files

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe"
	model "github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/passage"
)

// grepRowBytes is the longest row of a table that is shown whole. A row that lacks
// its start cannot be read by its header.
const grepRowBytes = 2000

// A grepPage is a source of grep_files, with the line that each passage shows.
type grepPage struct {
	source shirabe.Source
	// number counts from 1, also in a file that has no pages.
	number int
	text   string
	lines  []grepLine
}

type grepLine struct {
	number int
	span   model.Span
}

// mayHaveTables reports whether a name is that of a file whose lines, as grep_files
// shows them, can be the rows of a table.
func mayHaveTables(name string) bool {
	return isEncodedDocument(name) || slices.Contains([]string{".csv", ".tsv", ".md"}, strings.ToLower(path.Ext(name)))
}

// explainRows gives the rows that matched in one file their table's caption, unit
// and header. Without them neither Claude nor the checks can tell what a figure is.
// It returns how many bytes that added.
func (f *Folder) explainRows(ctx context.Context, e entry, pages []grepPage) (added int) {
	if len(pages) == 0 || !mayHaveTables(e.path) {
		return 0
	}
	doc, err := f.document(ctx, e)
	if err != nil {
		return 0 // the lines are still those of the file
	}
	for i := range pages {
		if page := &pages[i]; page.number <= len(doc.Pages) && doc.Pages[page.number-1] == page.text {
			added += page.explainRows(doc)
		}
	}
	return added
}

func (p *grepPage) explainRows(doc *document) (added int) {
	var spans []model.Span
	var explained *model.Table
	for i, line := range p.lines {
		spans = append(spans, line.span)
		table, _ := doc.FirstTableIn(p.number, line.span)
		if table == nil || line.span.End-line.span.Start > grepRowBytes {
			continue
		}
		row := lineLabel(line.number) + p.text[line.span.Start:line.span.End]
		if table != explained {
			row = leadOf(doc, p.number, line.span) + row
			explained = table
		}
		added += len(row) - len(p.source.Passages[i])
		p.source.Passages[i] = row
	}
	p.source.Layout = doc.layout(p.number, p.source.Passages, spans)
	return added
}

func leadOf(doc *document, page int, span model.Span) string {
	for p := range passage.Within(doc.model(), page, span) {
		return p.Lead()
	}
	return ""
}
