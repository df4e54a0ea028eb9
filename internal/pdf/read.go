package pdf

import (
	"context"
	"fmt"
	"regexp"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/shirabe-agent/shirabe/internal/fair"
	"github.com/shirabe-agent/shirabe/internal/layout"
)

const (
	maxPages = 10_000
	// maxSize bounds the memory of what is read. Pages can share their content, so a
	// small file can hold any amount of text.
	maxSize = 512 << 20
	// pagesPerSandbox is the least work for which a further sandbox is worth starting.
	pagesPerSandbox = 12
)

// A Document is what was read from a PDF.
type Document struct {
	Title string
	Pages []Page
	// HasXFA is true of a form whose fields are kept as XML, which is not read.
	HasXFA      bool
	Attachments []Attachment
}

// A Page is a page's blocks, with what kept any of it from being read.
type Page struct {
	layout.Page
	// Recognised is true of a scan whose text was put there by OCR.
	Recognised bool
	// UnmappedFonts names the fonts that do not say which characters their glyphs
	// are. Their text is given as U+FFFD.
	UnmappedFonts []string
	// Glyphs counts the characters that the page draws, and Unmapped those that are not known.
	Glyphs, Unmapped int
}

// Read returns the blocks of every page. A long file is spread over the cores.
// A fault of the file is [ErrEncrypted], [ErrDamaged] or a [LimitError].
func Read(ctx context.Context, file []byte) (Document, error) {
	return read(ctx, file, defaultLimits)
}

func read(ctx context.Context, file []byte, limits timeLimits) (Document, error) {
	r := reading{file: file, limits: limits}
	if err := r.run(ctx); err != nil {
		return Document{}, err
	}
	pages := make([]*layout.Page, len(r.document.Pages))
	for i := range pages {
		pages[i] = &r.document.Pages[i].Page
	}
	layout.Join(pages)
	return r.document, nil
}

// A reading is the work on one file, which its sandboxes share page by page.
type reading struct {
	file     []byte
	limits   timeLimits
	document Document

	next    atomic.Int64 // the index of the first page that nobody has taken
	size    atomic.Int64
	helpers atomic.Int64
}

// run reads in turns, between which other owners have the sandbox. Only the turns
// count against the time limit.
func (r *reading) run(ctx context.Context) error {
	timeLeft := r.limits.whole
	for {
		place, err := sandboxes.Take(ctx)
		if err != nil {
			return err
		}
		began := time.Now()
		err = r.takeTurn(ctx, place, timeLeft)
		if err != nil || r.pagesLeft() <= 0 {
			return err
		}
		timeLeft -= time.Since(began)
	}
}

// takeTurn reads until no page is left, or until another owner wants the place. It
// borrows further places for as long as nobody waits for one.
func (r *reading) takeTurn(ctx context.Context, place *fair.Place, timeLeft time.Duration) error {
	ctx, cancel := context.WithTimeoutCause(ctx, timeLeft, r.limits.exceeded())
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)
	var turnIsOver atomic.Bool

	help := func(s *sandbox) error {
		defer r.helpers.Add(-1)
		return r.readPages(s, func() bool { return sandboxes.Waiting() == 0 && !turnIsOver.Load() })
	}
	recruit := func() {
		if r.pagesLeft() < pagesPerSandbox*(r.helpers.Load()+2) {
			return
		}
		if borrowed, ok := sandboxes.TryTake(ctx); ok {
			r.helpers.Add(1)
			group.Go(func() error { return textEngine.run(ctx, borrowed, r.file, r.limits, help) })
		}
	}
	lead := func(s *sandbox) error {
		defer turnIsOver.Store(true)
		if r.document.Pages == nil {
			if err := r.describe(s); err != nil {
				return err
			}
		}
		pagesRead := 0
		return r.readPages(s, func() bool {
			// Starting a sandbox again costs as much as a few pages.
			if pagesRead >= pagesPerSandbox && place.Wanted() {
				return false
			}
			pagesRead++
			recruit()
			return true
		})
	}
	group.Go(func() error { return textEngine.run(ctx, place, r.file, r.limits, lead) })
	return group.Wait()
}

func (r *reading) pagesLeft() int64 { return int64(len(r.document.Pages)) - r.next.Load() }

// placeholderTitle matches what programs write where the author gave no title: a
// stock word, a serial number, or the name of the file that was printed.
var placeholderTitle = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^\s*(?:(?:untitled|document|slide|powerpoint presentation|無題|powerpoint プレゼンテーション)[\s\d-]*` +
		`|\PL*|Microsoft (?:Word|Excel|PowerPoint) - .*|.*\.(?:docx?|xlsx?|pptx?|indd|qx[dp]|dvi|tex|rtf|pdf))\s*$`)
})

// describe reads what belongs to no page, and makes room for the pages.
func (r *reading) describe(s *sandbox) error {
	const fullXFA = 2
	count := s.pageCount()
	if count > maxPages {
		return LimitError(fmt.Sprintf("the PDF has over %d pages; split it", maxPages))
	}
	r.document.Pages = make([]Page, count)
	r.document.HasXFA = s.call(getFormType, s.document) == fullXFA
	if title := s.textOfKey(getMetaText, s.document, "Title"); !placeholderTitle().MatchString(title) {
		r.document.Title = title
	}
	r.document.Attachments = s.attachments()
	return nil
}

// readPages takes pages until there are none, or until goOn, which it calls before each, says no.
func (r *reading) readPages(s *sandbox, goOn func() bool) error {
	reader := pageReader{isTagged: s.call(isTagged, s.document) != 0}
	for goOn() {
		index := int(r.next.Add(1) - 1)
		if index >= len(r.document.Pages) {
			break
		}
		page, err := reader.read(s, index)
		if s.err != nil {
			err = s.err
		}
		if err != nil {
			return fmt.Errorf("page %d: %w", index+1, err)
		}
		if r.size.Add(int64(page.Size())) > maxSize {
			return LimitError(fmt.Sprintf("the PDF's text and tables need over %d MiB of memory; split it", maxSize>>20))
		}
		r.document.Pages[index] = page
	}
	return nil
}

// A pageReader reads one page after another.
type pageReader struct {
	isTagged bool
	text     glyphReader
}

func (r *pageReader) read(s *sandbox, index int) (Page, error) {
	p, err := s.openPage(index)
	if err != nil {
		return Page{}, err
	}
	defer p.close()
	if err := r.text.readGlyphs(p, r.isTagged); err != nil {
		return Page{}, err
	}
	drawing := layout.Drawing{Width: p.bounds.Width(), Height: p.bounds.Height()}
	var page Page
	page.UnmappedFonts, page.Unmapped = r.text.resolveUnmapped()
	scene := p.readScene(&drawing, r.text.runs)
	hidden, recognised := scene.findHidden(r.text.runs, len(r.text.glyphs))
	if len(hidden) > 0 {
		drawing.Notes = r.text.slanted.notes()
		if err := r.text.setAside(hidden); err != nil {
			return Page{}, err
		}
		page.UnmappedFonts, page.Unmapped = r.text.resolveUnmapped()
	}
	untangle(r.text.glyphs, r.text.runs)
	drawing.Glyphs = scene.restoreDoubled(r.text.glyphs)
	drawing.Notes = withHiddenNotes(r.text.slanted.notes(), drawing.Notes)
	page.Glyphs, page.Recognised = len(drawing.Glyphs), recognised
	if r.isTagged {
		p.readTags(&drawing)
	}
	if err := p.readAnnotations(&drawing); err != nil {
		return Page{}, err
	}
	page.Page, err = analyse(s.ctx, drawing)
	return page, err
}

// analyse runs outside the sandbox, on a goroutine whose panic no caller could catch.
// A page that breaks the layout must not end the program that reads it.
func analyse(ctx context.Context, drawing layout.Drawing) (page layout.Page, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("laying out the page failed: %v", cause)
		}
	}()
	return layout.Analyse(ctx, drawing)
}
