package files

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"strings"

	"github.com/shirabe-agent/shirabe/evidence/index"
	"github.com/shirabe-agent/shirabe/internal/extract"
	"github.com/shirabe-agent/shirabe/internal/fair"
	"github.com/shirabe-agent/shirabe/internal/passage"
	"github.com/shirabe-agent/shirabe/internal/stored"
)

// pagePassages is the most passages that are ranked as one page. A sheet, or a
// document without pages, is divided into parts of about a printed page.
const pagePassages = 6

// prepare turns a file into passages, or into the reason why it has none.
func (f *Folder) prepare(ctx context.Context, e entry) index.Document {
	if ctx.Err() != nil {
		return index.Document{}
	}
	letSettle(e)
	d := index.Document{Name: e.indexName(), State: index.State{Stamp: f.stamp(e)}}
	doc, err := f.document(ctx, e)
	if err != nil {
		d.Problem = cause(err).Error()
		if mayPass(e, err) || f.background.Context().Err() != nil {
			d.Stamp = unsettled // so that it is tried again next time
		}
		return d
	}
	d.State, d.Date = doc.state(), doc.Date
	name := e.path
	if e.stored != nil {
		name = e.stored.Key.Name // its path differs from one folder to the next
	}
	d.Identity = doc.Title + " " + strings.TrimSuffix(name, path.Ext(name))
	if fair.Compute(ctx, func() { d.Passages = indexedPassages(doc) }) != nil {
		return index.Document{}
	}
	return d
}

// mayPass reports whether a file could be read next time, although it has not changed.
func mayPass(e entry, err error) bool {
	if e.stored != nil {
		// A server reads a file that hit a limit again when it is sent again.
		return errors.Is(err, stored.ErrGone) || errors.Is(err, stored.ErrUnavailable) || errors.Is(err, extract.ErrTooLarge)
	}
	_, ofDisk := errors.AsType[*fs.PathError](err)
	return ofDisk || errors.Is(err, errChanged)
}

func indexedPassages(doc *document) []index.Passage {
	var passages []index.Passage
	var lines lineCounter
	page, inPage := 0, 0
	for p := range passage.All(doc.model()) {
		if p.Page != page {
			lines = lineCounter{text: doc.Pages[p.Page-1]}
		}
		if p.Page != page || inPage == pagePassages || !doc.Paged && p.HasHeading() {
			page, inPage = p.Page, 0
		}
		passages = append(passages, index.Passage{
			Page:       doc.pageNumber(p.Page),
			Line:       lines.at(p.Span.Start),
			Start:      p.Span.Start,
			Text:       p.Text,
			Lead:       p.Lead(),
			Headings:   strings.Join(p.Headings(), "\n"),
			StartsPage: inPage == 0,
		})
		inPage++
	}
	return passages
}
