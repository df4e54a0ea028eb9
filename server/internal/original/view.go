package original

import (
	"cmp"
	"context"
	"slices"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/evidence/report"
	"github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/extract"
	"github.com/shirabe-agent/shirabe/internal/sourcelayout"
)

// A View is one page of a file, or a window of a long one.
type View struct {
	Name   string   `json:"name"`
	Page   int      `json:"page" doc:"The page, slide or sheet, from 1."`
	Pages  int      `json:"pages"`
	Sheets []string `json:"sheets,omitempty" doc:"The name of each sheet of a workbook. That of a blank one is empty."`

	HasPicture    bool `json:"has_picture" doc:"Whether a picture of this page can be fetched."`
	PageHasSecret bool `json:"page_has_secret" doc:"Whether a secret is masked on this page, which then has no picture."`
	FileHasSecret bool `json:"file_has_secret" doc:"Whether a secret is masked anywhere in the file, which then cannot be downloaded."`
	IsLost        bool `json:"is_lost" doc:"Whether the cited words should be on this page and were not found."`
	IsQueried     bool `json:"is_queried" doc:"Whether nothing is marked because what was cited is the result of a query of this file."`

	Boxes    [][4]int `json:"boxes,omitempty" doc:"Where the cited words are in the picture: left, top, right and bottom, in thousandths."`
	RowBoxes [][4]int `json:"row_boxes,omitempty" doc:"Where their rows are."`

	Blocks   []Block `json:"blocks" nullable:"false" doc:"The text and the tables in this window of the page."`
	Previous *int    `json:"previous,omitempty" doc:"The value of from for the window before this one."`
	Next     *int    `json:"next,omitempty" doc:"The value of from for the window after this one."`
}

// AtPlace asks for the window that has the cited words, or else for the first.
const AtPlace = -1

// View returns the window of a page that starts near the byte from. Page zero is
// that of the place.
func (f File) View(ctx context.Context, place report.Place, page, from int) (*View, error) {
	doc, err := f.text(ctx)
	if err != nil {
		return nil, err
	}
	pages, err := f.pageCount(ctx, doc)
	if err != nil {
		return nil, err
	}
	citedPage := citedPageOf(doc, place)
	page = cmp.Or(page, citedPage)
	if page > pages {
		return nil, ErrNoPage
	}
	v := &View{
		Name: f.Name, Page: page, Pages: pages, Sheets: sheetNames(doc), Blocks: []Block{},
		PageHasSecret: hasSecretOn(doc, page), FileHasSecret: doc.Masked.Count > 0, IsQueried: isOnlyQueried(place),
	}
	v.HasPicture = isPrinted(doc) && !v.PageHasSecret
	if len(doc.Pages) == 0 {
		return v, nil
	}
	var found marks
	if page == citedPage {
		found = locate(&doc.Document, page, place)
		v.addBoxes(&doc.Document, place, found)
		v.IsLost = len(place.Evidence) > 0 && found.isEmpty() && len(v.Boxes)+len(v.RowBoxes) == 0
	}
	w := newWindow(&doc.Document, page, found, from)
	v.Blocks = append(v.Blocks, w.blocks()...)
	v.Previous, v.Next = w.neighbours()
	return v, nil
}

func isOnlyQueried(place report.Place) bool {
	isQuery := func(s shirabe.Source) bool { return s.Query != "" }
	return len(place.Evidence) == 0 && slices.ContainsFunc(place.Readings, isQuery)
}

// citedPageOf opens a workbook that was only queried at its first sheet with anything on it.
func citedPageOf(doc *extract.Document, place report.Place) int {
	if place.Page == 0 && len(doc.Blocks) > 0 {
		return doc.Blocks[0].Page
	}
	return max(place.Page, 1)
}

// addBoxes prefers those that the run stored, which the checks rest on.
func (v *View) addBoxes(doc *document.Document, place report.Place, found marks) {
	if !v.HasPicture {
		return
	}
	boxes, rowBoxes := place.Boxes, place.RowBoxes
	if len(boxes)+len(rowBoxes) == 0 {
		boxes, rowBoxes = boxesOf(doc, v.Page, found.words), boxesOf(doc, v.Page, found.rows)
	}
	v.Boxes, v.RowBoxes = sidesOf(boxes), sidesOf(rowBoxes)
}

func boxesOf(doc *document.Document, page int, spans []document.Span) (boxes []shirabe.Box) {
	for _, span := range spans {
		for _, box := range doc.Boxes(page, span) {
			boxes = append(boxes, sourcelayout.InThousandths(box))
		}
	}
	return boxes
}

func sidesOf(boxes []shirabe.Box) (sides [][4]int) {
	for _, box := range boxes {
		sides = append(sides, [4]int{box.Left, box.Top, box.Right, box.Bottom})
	}
	return sides
}

// sheetNames returns nil for anything but a workbook. A sheet's name is its first heading.
func sheetNames(doc *extract.Document) []string {
	if !doc.Paged || isPrinted(doc) {
		return nil
	}
	names := make([]string, len(doc.Pages))
	isWorkbook := false
	for _, b := range doc.Blocks {
		if b.Kind == document.KindHeading && names[b.Page-1] == "" {
			names[b.Page-1] = b.Label
		}
		// A slide may hold a workbook, whose sheets are not the pages.
		if b.Table != nil && b.Table.Sheet != "" && b.Table.Sheet == names[b.Page-1] {
			isWorkbook = true
		}
	}
	if !isWorkbook {
		return nil
	}
	return names
}
