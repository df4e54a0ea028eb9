package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/shirabe-agent/shirabe"
)

// A source is a document that the answer rests on.
type source struct {
	location, title, date string
	isQuery, isGone       bool
	notes                 []*note
	// recognisedPages lists those that were read by OCR.
	recognisedPages []int
}

func (s *source) name() string { return oneLine(cmp.Or(s.title, s.location), maxLabel) }

// A note is the numbered evidence for a citation, a calculated figure, or a claim
// that is supported though it cites nothing.
type note struct {
	number int
	// source is nil for a calculation.
	source *source
	page   int
	check  shirabe.Check
	// at lists the offsets in the answer that refer to it.
	at []int
	// citing lists the parts of the answer that rest on it.
	citing   []span
	exhibits []*exhibit
	places   []Place
}

// noteBook gathers notes, and makes one of those that show the same.
type noteBook struct {
	sources map[string]*source
	known   map[string]*note
	notes   []*note
}

func (r *report) newNoteBook() *noteBook {
	b := &noteBook{sources: map[string]*source{}, known: map[string]*note{}}
	for _, s := range r.res.Sources {
		known := cmp.Or(b.sources[s.Location], &source{location: s.Location})
		known.title = cmp.Or(known.title, s.Title)
		known.date = cmp.Or(known.date, s.Date)
		if s.Layout != nil && s.Layout.OCR {
			known.recognisedPages = append(known.recognisedPages, s.Page)
		}
		if s.Query != "" {
			known.isQuery = true
			known.title = fmt.Sprintf(r.words.queryOf, strings.TrimPrefix(cmp.Or(s.Title, s.Location), "Query of "))
		}
		b.sources[s.Location] = known
	}
	return b
}

func (b *noteBook) add(at int, citing span, n *note) *note {
	key := n.key()
	if b.known[key] == nil {
		b.known[key] = n
		b.notes = append(b.notes, n)
	}
	n = b.known[key]
	n.citing = append(n.citing, citing)
	if !slices.Contains(n.at, at) {
		n.at = append(n.at, at)
	}
	return n
}

// key is the same for two notes only if they read the same.
func (n *note) key() string {
	parts := []string{string(n.check.Status), n.check.Why}
	for _, x := range n.exhibits {
		parts = append(parts, x.key())
	}
	key, _ := json.Marshal(parts) // strings cannot fail
	return string(key)
}

// gatherNotes numbers them from first, in the order of the text. A citation of a
// source that the run never saw gets none.
func (r *report) gatherNotes(first int) {
	book := r.newNoteBook()
	for i, c := range r.citations {
		if s := book.sources[c.Location]; s != nil {
			r.citations[i].note = book.add(c.End, span{c.Start, c.End}, &note{source: s, page: c.Page, check: c.check, exhibits: r.exhibitsFor(c)})
		}
	}
	for _, c := range r.checks {
		if c.Status != shirabe.Found {
			continue
		}
		for i, x := range r.exhibitsOf(r.uncitedEvidence(c), "") {
			if !x.hasMarks() && x.formula == "" {
				x.markFigures(figuresIn(spanOf(c).of(r.res.Text)))
			}
			// After the best, the judge was also shown what only might bear on the claim.
			if i > 0 && !x.hasMarks() && !x.isPicture {
				continue
			}
			book.add(r.endOfSentence(c), spanOf(c), &note{source: book.sources[x.location], page: x.page, check: c, exhibits: []*exhibit{x}})
		}
	}
	r.notes = book.notes
	slices.SortStableFunc(r.notes, func(a, b *note) int { return cmp.Compare(slices.Min(a.at), slices.Min(b.at)) })
	for i, n := range r.notes {
		n.number = first + i
		if n.source == nil {
			continue
		}
		if len(n.source.notes) == 0 {
			r.sources = append(r.sources, n.source)
		}
		n.source.notes = append(n.source.notes, n)
	}
}

// endOfSentence returns where the number of a check's note goes. Straight after a
// figure it would look like an exponent, but in a table it must stay in its cell.
func (r *report) endOfSentence(c shirabe.Check) int {
	sentence := sentenceAround(r.res.Text, spanOf(c))
	if c.Kind == shirabe.CheckClaim || strings.Contains(sentence.of(r.res.Text), "|") {
		return c.End
	}
	return sentence.end
}

// uncitedEvidence returns the evidence of a check that no citation will show: the
// working of a figure, and the grounds of a claim that lie in a page it does not cite.
func (r *report) uncitedEvidence(c shirabe.Check) (evidence []shirabe.Evidence) {
	citations := r.citationsIn(spanOf(c))
	for _, e := range c.Evidence {
		isCited := slices.ContainsFunc(citations, func(cited citation) bool { return cited.Location == e.Source && cited.Page == e.Page })
		isWorking := c.Kind == shirabe.CheckFigure && e.Formula != ""
		isGround := c.Kind == shirabe.CheckClaim && e.Formula == "" && (len(citations) == 0 || e.Picture)
		if !isCited && (isWorking || isGround) {
			evidence = append(evidence, e)
		}
	}
	return evidence
}

// exhibitsFor returns what a citation is to show: the sentences or rows that bear
// on the citing text, with the figures marked that were taken from them.
func (r *report) exhibitsFor(c citation) []*exhibit {
	citing := span{c.Start, c.End}
	evidence := slices.Clone(c.check.Evidence)
	if len(evidence) == 0 && len(picturesOf(r.res.Sources, c.Location, c.Page, c.Quote)) > 0 && r.citesPicture(c) {
		evidence = []shirabe.Evidence{{Source: c.Location, Page: c.Page, Picture: true}}
	}
	for _, part := range r.checksIn(citing) {
		if isYear(part) && len(c.check.Evidence) > 0 {
			continue // any title may have it, and it would bury the figure that matters
		}
		for _, e := range part.Evidence {
			if isFigureOrQuote(part) && e.Source == c.Location && e.Page == c.Page && c.shows(e) {
				evidence = append(evidence, e)
			}
		}
	}
	if len(evidence) == 0 {
		for _, e := range excerpt(c.Citation, citing.of(r.res.Text)) {
			evidence = append(evidence, r.located(e, c))
		}
	}
	exhibits := r.exhibitsOf(r.asQueryResult(evidence, c), c.Quote)
	for _, x := range exhibits {
		if !x.hasMarks() {
			x.markFigures(figuresIn(citing.of(r.res.Text)))
		}
	}
	return exhibits
}

func isYear(c shirabe.Check) bool {
	year, err := strconv.Atoi(strings.TrimSuffix(c.Text, "年"))
	return c.Kind == shirabe.CheckFigure && c.Status == shirabe.Found && err == nil && 1900 <= year && year < 2100
}

// citesPicture reports whether a citation is of a picture or a PDF that was sent
// whole, and not of text that was read from the same page.
func (r *report) citesPicture(c citation) bool {
	return !slices.ContainsFunc(r.res.Sources, func(s shirabe.Source) bool { return !s.Opaque && c.isOf(s) })
}

// asQueryResult gives the evidence of a citation its query, if it cites the result of one.
func (r *report) asQueryResult(evidence []shirabe.Evidence, c citation) []shirabe.Evidence {
	i := slices.IndexFunc(r.res.Sources, func(s shirabe.Source) bool { return s.Query != "" && c.isOf(s) })
	if i < 0 {
		return evidence
	}
	if slices.ContainsFunc(evidence, isRow) { // the rest is shown as remarks on it
		evidence = slices.DeleteFunc(evidence, func(e shirabe.Evidence) bool { return !isRow(e) })
	}
	for j := range evidence {
		evidence[j].Formula = r.res.Sources[i].Query
	}
	return evidence
}

// calculations returns the notes that belong to no source.
func (r *report) calculations() []*note {
	return slices.DeleteFunc(slices.Clone(r.notes), func(n *note) bool { return n.source != nil })
}

// details returns whether a source is gone, where it is if its name does not say,
// its date, and the pages of some of its notes.
func (r *report) details(s *source, notes ...*note) (details []string) {
	if s.isGone {
		details = append(details, r.words.originalGone)
	}
	if slices.ContainsFunc(notes, (*note).isRecognised) {
		details = append(details, r.words.recognised)
	}
	if s.isQuery {
		return details // its name has its files
	}
	if location := oneLine(s.location, maxExcerpt); location != s.name() {
		details = append(details, location)
	}
	details = append(details, cmp.Or(oneLine(s.date, maxLabel), r.words.undated))
	var pages []int
	for _, n := range notes {
		if n.page > 0 {
			pages = append(pages, n.page)
		}
	}
	slices.Sort(pages)
	if len(pages) > 0 {
		details = append(details, r.words.pages(slices.Compact(pages)...))
	}
	return details
}

// finding says why a citation is not simply found.
func (r *report) finding(c shirabe.Check) string {
	return cmp.Or(r.words.reason(c), r.words.statuses[c.Status])
}

// isRecognised reports whether the cited page was read by OCR.
func (n *note) isRecognised() bool {
	return n.source != nil && slices.Contains(n.source.recognisedPages, n.page)
}
