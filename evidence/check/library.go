package check

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/evidence"
	"github.com/shirabe-agent/shirabe/internal/quantity"
)

// library is the text of every source that an answer can rest on.
type library struct {
	folded
	readings []*reading
	// documents is keyed by location.
	documents map[string]*document
	// pictures are those of all the documents, in the order in which they were shown.
	pictures []*shirabe.Source
}

// A reading is one source, as a range of the library's text.
type reading struct {
	source   *shirabe.Source
	document *document
	from, to int
	passages []*passage
	// fetched is set for a page that was fetched to check a server-side search.
	fetched bool

	// These are worked out when first needed.
	tables  []*table
	remarks []remark
	// note allows all that the remarks do.
	note       quantity.Note
	isRead     bool
	money      quantity.Unit
	knowsMoney bool
}

// A document is all that was read at one location.
type document struct {
	location string
	// Claude saw the title and the date with every passage.
	title, date string
	readings    []*reading
	// pages holds the readings of each page, and under 0 those with no page.
	pages map[int][]*reading
	// unseen says, by page, why the text of what Claude saw is not known.
	unseen map[int]string
	// pictures are the images and whole PDFs that Claude was shown.
	pictures []*shirabe.Source
	// heading holds the numbers in its name, title and date, once they are needed.
	heading []*mention
}

// blind says why the text of a page is not known, and is empty if it is.
func (d *document) blind(page int) string { return cmp.Or(d.unseen[page], d.unseen[0]) }

func newLibrary(ctx context.Context, res *shirabe.Result, fetch Fetch) *library {
	l := &library{documents: map[string]*document{}}
	// A sub-agent hands over bare passages. Its own reading has their layout too,
	// and so must be found first.
	var laidOut, bare []*shirabe.Source
	for i := range res.Sources {
		switch s := &res.Sources[i]; {
		case s.Opaque:
			l.addOpaque(s)
		case s.Layout != nil:
			laidOut = append(laidOut, s)
		default:
			bare = append(bare, s)
		}
	}
	for _, s := range slices.Concat(laidOut, bare) {
		l.shelve(s)
	}
	urls := searchHitsCited(res)
	for i, text := range fetchAll(ctx, fetch, urls) {
		d := l.documents[urls[i]]
		if text == "" {
			d.unseen[0] = WhyNotFetched
			continue
		}
		delete(d.unseen, 0)
		l.shelve(&shirabe.Source{Location: urls[i], Passages: []string{text}}).fetched = true
	}
	return l
}

func (l *library) document(s *shirabe.Source) *document {
	d := l.documents[s.Location]
	if d == nil {
		d = &document{location: s.Location, pages: map[int][]*reading{}, unseen: map[int]string{}}
		l.documents[s.Location] = d
	}
	if s.Picture == nil { // The title of a picture is only its address.
		d.title = cmp.Or(d.title, s.Title)
	}
	d.date = cmp.Or(d.date, s.Date)
	return d
}

// addOpaque notes a source whose text is not known. Any passages only stand for
// a picture, or are what a sub-agent claimed to quote.
func (l *library) addOpaque(s *shirabe.Source) {
	if s.Picture == nil {
		l.document(s).unseen[s.Page] = WhyUnreadable
		return
	}
	// The name of an attachment can hold its page.
	picture := *s
	name, mark, _ := strings.Cut(s.Location, "#page=")
	if page, err := strconv.Atoi(mark); err == nil {
		picture.Location, picture.Page = name, page
	}
	d := l.document(&picture)
	d.pictures, l.pictures = append(d.pictures, &picture), append(l.pictures, &picture)
	d.unseen[picture.Page] = WhyUnreadable
	if s.Picture.MediaType == pdfType {
		d.unseen[0] = WhyUnreadable
	}
}

const pdfType = "application/pdf"

// picturesOf returns the pictures that show a page.
func (d *document) picturesOf(page int) []*shirabe.Source {
	var shown []*shirabe.Source
	for _, s := range d.pictures {
		isRepeat := slices.ContainsFunc(shown, func(other *shirabe.Source) bool { return *other.Picture == *s.Picture })
		if !isRepeat && (s.Page == page || s.Picture.MediaType == pdfType) {
			shown = append(shown, s)
		}
	}
	return shown
}

func (l *library) shelve(s *shirabe.Source) *reading {
	d := l.document(s)
	r := &reading{source: s, document: d, from: len(l.text)}
	for index, text := range s.Passages {
		for _, piece := range piecesOf(text, s.Layout) {
			p := &passage{reading: r, index: index, text: piece, from: len(l.text)}
			l.add(piece)
			p.to = len(l.text)
			r.passages = append(r.passages, p)
		}
	}
	r.to = len(l.text)
	l.put(0, false) // so that no match runs on into the next source
	l.readings = append(l.readings, r)
	d.readings = append(d.readings, r)
	d.pages[s.Page] = append(d.pages[s.Page], r)
	return r
}

// piecesOf cuts a long text, such as a whole attachment, into passages. A layout
// points into the text, so text that has one stays whole.
func piecesOf(text string, layout *shirabe.Layout) []string {
	const longest = 4000
	if layout != nil || len(text) <= longest {
		return []string{text}
	}
	return evidence.Passages(text)
}

// A hit is where a phrase was found.
type hit struct {
	reading  *reading
	from, to int
}

// passages returns those that the hit is in.
func (h hit) passages() []*passage {
	all := h.reading.passages
	first := sort.Search(len(all), func(i int) bool { return all[i].to > h.from })
	end := sort.Search(len(all), func(i int) bool { return all[i].from >= h.to })
	return all[first:max(first, end)]
}

// onPage looks for any of the phrases on one page of d.
func (l *library) onPage(d *document, page int, phrases ...phrase) (hit, bool) {
	for _, r := range d.pages[page] {
		for _, p := range phrases {
			if from, to := l.find(p, r.from, r.to); from >= 0 {
				return hit{r, from, to}, true
			}
		}
	}
	return hit{}, false
}

// locate looks for any of the phrases in all the sources.
func (l *library) locate(phrases ...phrase) (hit, bool) {
	for _, p := range phrases {
		for next := 0; ; {
			at, _ := l.find(p, next, len(l.text))
			if at < 0 {
				break
			}
			r := l.readings[sort.Search(len(l.readings), func(i int) bool { return l.readings[i].to > at })]
			if from, to := l.find(p, at, r.to); from >= 0 {
				return hit{r, from, to}, true
			}
			next = r.to
		}
	}
	return hit{}, false
}

// isPartlyBlind reports whether the text of some source is not known.
func (l *library) isPartlyBlind() bool {
	for _, d := range l.documents {
		if len(d.unseen) > 0 {
			return true
		}
	}
	return false
}

// allPassages returns each passage of the sources once.
func (l *library) allPassages() []*passage {
	type key struct {
		document *document
		text     string
	}
	var all []*passage
	seen := map[key]bool{}
	for _, r := range l.readings {
		for _, p := range r.passages {
			if !seen[key{r.document, p.text}] {
				seen[key{r.document, p.text}] = true
				all = append(all, p)
			}
		}
	}
	return all
}
