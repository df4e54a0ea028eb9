package files

import (
	"context"
	"maps"
	"slices"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/evidence/index"
	model "github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/passage"
)

// sourcesOf gathers hits into a source for each page, in the order of their best. It
// also names the pages on which they show only some rows of a table.
func (f *Folder) sourcesOf(ctx context.Context, hits []hit) (sources []shirabe.Source, cutTables []string) {
	var pages [][]hit
	for _, h := range hits {
		i := slices.IndexFunc(pages, func(page []hit) bool { return page[0].Name == h.Name && page[0].Page == h.Page })
		if i < 0 {
			pages = append(pages, []hit{h})
		} else {
			pages[i] = append(pages[i], h)
		}
	}
	for _, page := range pages {
		slices.SortFunc(page, func(a, b hit) int { return a.Start - b.Start })
		first := page[0]
		source := first.file.source()
		source.Title, source.Date, source.Page = first.Title, first.Date, first.Page
		var spans []model.Span
		for i, h := range page {
			text := h.Lead + h.Text
			if i > 0 && spans[i-1].End < h.Start {
				text = passage.Gap + text
			}
			source.Passages = append(source.Passages, text)
			spans = append(spans, model.Span{Start: h.Start, End: h.Start + len(h.Text)})
		}
		if doc := f.documentOf(ctx, page[len(page)-1]); doc != nil {
			number := max(first.Page, 1)
			source.Layout = doc.layout(number, source.Passages, spans)
			if cutsTable(doc, number, spans) {
				cutTables = append(cutTables, place(first.Name, first.Page))
			}
		}
		sources = append(sources, source)
	}
	return sources, cutTables
}

// cutsTable reports whether some spans of a page hold a part of a table, and not all of it.
func cutsTable(doc *document, page int, spans []model.Span) bool {
	missing := map[*model.Table]int{}
	for _, span := range spans {
		for _, block := range doc.BlocksIn(page, span) {
			if block.Table == nil {
				continue
			}
			if _, isSeen := missing[block.Table]; !isSeen {
				missing[block.Table] = block.Table.Len() - block.Table.HeaderRows
			}
			first, end := block.Table.RowsIn(span)
			missing[block.Table] -= max(0, end-max(first, block.Table.HeaderRows))
		}
	}
	return slices.ContainsFunc(slices.Collect(maps.Values(missing)), func(rows int) bool { return rows > 0 })
}

// documentOf returns nil if the file is no longer as it was indexed.
func (f *Folder) documentOf(ctx context.Context, h hit) *document {
	doc, err := f.document(ctx, h.file)
	page := max(h.Page, 1)
	if err != nil || !sameStamp(doc.stamp, h.Stamp) || page > len(doc.Pages) || h.Start+len(h.Text) > len(doc.Pages[page-1]) {
		return nil
	}
	return doc
}

// hit is one of the index, with its file's location for a name.
type hit struct {
	index.Hit
	file entry
}
