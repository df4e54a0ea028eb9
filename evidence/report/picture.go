package report

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"image"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/clipping"
	"github.com/shirabe-agent/shirabe/internal/pdf"
	"github.com/shirabe-agent/shirabe/internal/picture"
)

// The limits on the pictures in one report, which keep it small enough to mail.
const (
	maxPagesDrawn   = 40
	maxPictureBytes = 4 << 20
	maxDrawingTime  = time.Minute
)

// maxDownloadBytes is how much a report may have downloaded before it asks for no more.
const maxDownloadBytes = 64 << 20

// pageSide is the pixels along a page's longer edge, at which small print stays sharp.
const pageSide = 1800

// pageMark comes between a file and a page, in the name of a picture of that page.
const pageMark = "#page="

// A figure is a picture that is ready for the HTML.
type figure = clipping.File

// An omission is the reason why a picture is not shown.
type omission string

const (
	fileGone    omission = "gone"
	fileChanged omission = "changed"
	notDrawable omission = "not drawable"
	noRoom      omission = "no room"
)

func (o omission) Error() string { return string(o) }

// picturesOf returns what Claude was shown of a page of a source.
//
// The API cannot cite an image, so a tool gives a source of text that stands for
// each. If quote is the text of one, only its picture is returned.
func picturesOf(sources []shirabe.Source, location string, page int, quote string) []*shirabe.Picture {
	var all, unclaimed, quoted []*shirabe.Picture
	for _, s := range sources {
		isOfPage := s.Location == location && s.Page == page
		isWholeFile := s.Location == location && s.Page == 0 && s.Picture != nil && isPDF(s.Picture)
		switch {
		case s.Picture != nil && (isOfPage || isWholeFile || s.Location == location+pageMark+strconv.Itoa(page)):
			all = addPicture(all, s.Picture)
			unclaimed = append(unclaimed, s.Picture)
		case s.Opaque && isOfPage && len(unclaimed) > 0:
			if slices.Contains(s.Passages, quote) {
				quoted = addPicture(quoted, unclaimed[0])
			}
			unclaimed = unclaimed[1:]
		}
	}
	if len(quoted) > 0 {
		return quoted
	}
	return all
}

func addPicture(list []*shirabe.Picture, p *shirabe.Picture) []*shirabe.Picture {
	if slices.ContainsFunc(list, func(known *shirabe.Picture) bool { return *known == *p }) {
		return list
	}
	return append(list, p)
}

func isPDF(p *shirabe.Picture) bool { return p.MediaType == "application/pdf" }

// An illustrator draws the pictures of a report, within its limits.
type illustrator struct {
	sources            []shirabe.Source
	original, download func(context.Context, string) ([]byte, error)

	pagesLeft, bytesLeft int
	// Only the latest file and page are kept, since both are large.
	file loadedFile
	page drawnPage
	// Downloads are all kept, failed ones too, so that a site is asked only once.
	downloads       map[string]loadedFile
	downloadedBytes int
}

type loadedFile struct {
	location, digest string
	data             []byte
	err              error
}

type drawnPage struct {
	digest string
	number int
	image  *image.RGBA
}

// illustrate gives the exhibits their pictures. Those of doubts come first, and the
// latest answer before earlier ones, in case there is no room for all.
func illustrate(ctx context.Context, reports []*report, o Options) {
	ctx, cancel := context.WithTimeout(ctx, maxDrawingTime)
	defer cancel()
	il := illustrator{sources: reports[0].res.Sources, original: o.Original, pagesLeft: maxPagesDrawn, bytesLeft: maxPictureBytes}
	if !slices.ContainsFunc(reports, func(r *report) bool { return r.res.SawPrivate }) {
		il.download = o.Download
		il.downloads = map[string]loadedFile{}
	}
	// An exhibit that is shown twice has its picture in the file twice.
	uses := map[*exhibit]int{}
	var order []*exhibit
	want := func(exhibits []*exhibit) {
		for _, x := range exhibits {
			if uses[x] == 0 {
				order = append(order, x)
			}
			uses[x]++
		}
	}
	for _, r := range slices.Backward(reports) {
		for _, d := range r.faults() {
			want(d.exhibits)
		}
		for _, n := range r.notes {
			want(n.exhibits)
		}
	}
	for _, x := range byPage(order) {
		err := il.draw(ctx, x, uses[x])
		if err != nil && !errors.Is(err, errors.ErrUnsupported) && !errors.As(err, &x.undrawn) {
			x.undrawn = notDrawable
		}
	}
}

// byPage brings the exhibits of one page together, where the first of them is.
func byPage(exhibits []*exhibit) []*exhibit {
	type page struct {
		location string
		number   int
	}
	rank := map[page]int{}
	for i, x := range slices.Backward(exhibits) {
		rank[page{x.location, x.page}] = i
	}
	return slices.SortedStableFunc(slices.Values(exhibits), func(a, b *exhibit) int {
		return rank[page{a.location, a.page}] - rank[page{b.location, b.page}]
	})
}

func (il *illustrator) draw(ctx context.Context, x *exhibit, uses int) error {
	for _, seen := range x.seen {
		whole, err := il.decode(ctx, seen, x)
		if err != nil {
			return err
		}
		if err := il.add(x, clipping.Whole(whole), uses); err != nil {
			return err
		}
	}
	if !il.canLoad(x.location) || len(x.boxes)+len(x.rowBoxes) == 0 {
		return nil
	}
	layout, err := il.layoutOf(x)
	if err != nil || layout == nil {
		return err
	}
	page, err := il.drawPage(ctx, x, layout.Digest)
	if err != nil {
		return err
	}
	place := clipping.Place{Marks: x.boxes, Rows: x.rowBoxes, Header: headerOf(layout, x)}
	if clipping.IsBlank(page, place) { // as when its font is neither in the file nor at hand
		return notDrawable
	}
	return il.add(x, clipping.Cut(page, place), uses)
}

func (il *illustrator) add(x *exhibit, drawn *image.RGBA, uses int) error {
	file, err := clipping.Encode(drawn)
	if err != nil {
		return err
	}
	size := uses * base64.StdEncoding.EncodedLen(len(file.Data))
	if size > il.bytesLeft {
		return noRoom
	}
	il.bytesLeft -= size
	x.figures = append(x.figures, file)
	return nil
}

// decode returns a picture that Claude saw or, of a PDF, the page of the exhibit.
func (il *illustrator) decode(ctx context.Context, seen *shirabe.Picture, x *exhibit) (image.Image, error) {
	data, err := base64.StdEncoding.DecodeString(seen.Base64)
	if err != nil {
		return nil, err
	}
	if isPDF(seen) {
		number := max(x.page, 1)
		if il.isOnePage(seen) {
			number = 1
		}
		return il.render(ctx, data, digestOf(data), number)
	}
	if err := il.countPage(ctx); err != nil {
		return nil, err
	}
	return picture.Decode(data)
}

// isOnePage reports whether a PDF was cut out of a longer one, as its name tells.
func (il *illustrator) isOnePage(seen *shirabe.Picture) bool {
	return slices.ContainsFunc(il.sources, func(s shirabe.Source) bool { return s.Picture == seen && strings.Contains(s.Location, pageMark) })
}

// layoutOf returns that of the reading which an exhibit comes from, or nil if its
// page may not be drawn. A run can read a page again after the file has changed,
// and if both versions have the evidence, there is no telling which was cited.
func (il *illustrator) layoutOf(x *exhibit) (*shirabe.Layout, error) {
	var found *shirabe.Layout
	for _, s := range il.sources {
		if s.Location != x.location || s.Page != x.page || s.Layout == nil || !x.isIn(s) {
			continue
		}
		if found != nil && found.Digest != s.Layout.Digest {
			return nil, fileChanged
		}
		found = s.Layout
	}
	if found == nil || found.Digest == "" {
		return nil, nil
	}
	return found, nil
}

// isIn reports whether a source with a layout has what x shows, and in that place.
func (x *exhibit) isIn(s shirabe.Source) bool {
	if x.table != nil {
		return tableOf(s.Layout, x) != nil
	}
	for _, line := range s.Layout.Lines {
		isThere := slices.ContainsFunc(x.boxes, func(box shirabe.Box) bool { return overlap(box, line.Box) })
		if isThere && sharesText(textAt(s, line.At), x.text.text) {
			return true
		}
	}
	return false
}

func overlap(a, b shirabe.Box) bool {
	return a.Left < b.Right && b.Left < a.Right && a.Top < b.Bottom && b.Top < a.Bottom
}

// sharesText reports whether a printed line has a part of a sentence: all of one is
// in the other, or one ends as the other begins.
func sharesText(line, sentence string) bool {
	line, sentence = lettersOf(line), lettersOf(sentence)
	const least = 4 // bytes
	for n := least; n < min(len(line), len(sentence)); n++ {
		if strings.HasSuffix(line, sentence[:n]) || strings.HasSuffix(sentence, line[:n]) {
			return true
		}
	}
	return strings.Contains(line, sentence) || strings.Contains(sentence, line)
}

// tableOf returns the table in a layout that has the first row of x, or nil.
func tableOf(layout *shirabe.Layout, x *exhibit) *shirabe.Table {
	shown := x.table.Rows[0]
	isShown := func(row shirabe.Row) bool {
		return row.Box == shown.Box && containsAll(strings.Join(row.Cells, "\n"), shown.Cells)
	}
	for i, t := range layout.Tables {
		if slices.ContainsFunc(t.Rows, isShown) {
			return &layout.Tables[i]
		}
	}
	return nil
}

func headerOf(layout *shirabe.Layout, x *exhibit) shirabe.Box {
	if x.table == nil {
		return shirabe.Box{}
	}
	return tableOf(layout, x).HeaderBox
}

// drawPage draws the page of an exhibit from the file, if that still has the digest.
func (il *illustrator) drawPage(ctx context.Context, x *exhibit, digest string) (*image.RGBA, error) {
	if il.file.location != x.location {
		if il.pagesLeft == 0 {
			return nil, noRoom
		}
		il.file = il.load(ctx, x.location)
	}
	switch {
	case errors.Is(il.file.err, noRoom):
		return nil, noRoom
	case errors.Is(il.file.err, errors.ErrUnsupported):
		return nil, il.file.err
	case il.file.err != nil:
		return nil, fileGone
	case il.file.digest != digest:
		return nil, fileChanged
	}
	return il.render(ctx, il.file.data, digest, x.page)
}

func (il *illustrator) canLoad(location string) bool {
	if webURL(location) != "" {
		return il.download != nil
	}
	return il.original != nil
}

func (il *illustrator) load(ctx context.Context, location string) loadedFile {
	loadWith := func(read func(context.Context, string) ([]byte, error)) loadedFile {
		data, err := read(ctx, location)
		return loadedFile{location: location, digest: digestOf(data), data: data, err: err}
	}
	if webURL(location) == "" {
		return loadWith(il.original)
	}
	if file, ok := il.downloads[location]; ok {
		return file
	}
	if il.downloadedBytes >= maxDownloadBytes {
		return loadedFile{location: location, err: noRoom}
	}
	file := loadWith(il.download)
	il.downloads[location] = file
	il.downloadedBytes += len(file.data)
	return file
}

func (il *illustrator) render(ctx context.Context, file []byte, digest string, number int) (*image.RGBA, error) {
	if il.page.digest == digest && il.page.number == number {
		return il.page.image, nil
	}
	if err := il.countPage(ctx); err != nil {
		return nil, err
	}
	drawn, err := pdf.Render(ctx, file, number, pageSide)
	if err != nil {
		return nil, err
	}
	il.page = drawnPage{digest, number, drawn}
	return drawn, nil
}

func (il *illustrator) countPage(ctx context.Context) error {
	if il.pagesLeft == 0 {
		return noRoom
	}
	il.pagesLeft--
	return ctx.Err()
}

func digestOf(file []byte) string { return fmt.Sprintf("%x", sha256.Sum256(file)) }
