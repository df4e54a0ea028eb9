package files

import (
	"context"
	"slices"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/evidence/index"
	model "github.com/shirabe-agent/shirabe/internal/document"
)

// sourcesOf gathers hits into a source for each page, in the order of their best.
func (f *Folder) sourcesOf(ctx context.Context, hits []hit) []shirabe.Source {
	var pages [][]hit
	for _, h := range hits {
		i := slices.IndexFunc(pages, func(page []hit) bool { return page[0].Name == h.Name && page[0].Page == h.Page })
		if i < 0 {
			pages = append(pages, []hit{h})
		} else {
			pages[i] = append(pages[i], h)
		}
	}
	var sources []shirabe.Source
	for _, page := range pages {
		slices.SortFunc(page, func(a, b hit) int { return a.Start - b.Start })
		first := page[0]
		source := first.file.source()
		source.Title, source.Date, source.Page = first.Title, first.Date, first.Page
		var spans []model.Span
		for _, h := range page {
			source.Passages = append(source.Passages, h.Lead+h.Text)
			spans = append(spans, model.Span{Start: h.Start, End: h.Start + len(h.Text)})
		}
		source.Layout = f.layoutOf(ctx, first, source.Passages, spans)
		sources = append(sources, source)
	}
	return sources
}

// layoutOf returns nil if the file is no longer as it was indexed.
func (f *Folder) layoutOf(ctx context.Context, h hit, passages []string, spans []model.Span) *shirabe.Layout {
	doc, err := f.document(ctx, h.file)
	page := max(h.Page, 1)
	if err != nil || !sameStamp(doc.stamp, h.Stamp) || page > len(doc.Pages) || spans[len(spans)-1].End > len(doc.Pages[page-1]) {
		return nil
	}
	return doc.layout(page, passages, spans)
}

// hit is one of the index, with its file's location for a name.
type hit struct {
	index.Hit
	file entry
}
