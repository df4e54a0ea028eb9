// Package check compares an answer with the sources that its run was shown.
//
// Code decides what words and structure make certain: whether a citation, a
// quotation or a link is real, and whether a figure is the one that the source has
// for that row, year and unit. A [Judge] decides what each sentence means.
package check

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"strings"
	"sync"
	"unicode"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/evidence/internal/lexical"
	"github.com/shirabe-agent/shirabe/evidence/internal/prose"
	"github.com/shirabe-agent/shirabe/internal/quantity"
)

// Fetch returns the text of a web page.
type Fetch func(ctx context.Context, url string) (string, error)

// Checker checks answers. The zero value works, and it is safe for concurrent use.
type Checker struct {
	// Fetch gets the pages that a server-side search found, whose text is not
	// stored. If it is nil or fails, what rests on them is unchecked.
	Fetch Fetch
	// Judge, if set, gives each factual sentence a check of kind
	// [shirabe.CheckClaim]. Without one, only words and figures are compared.
	Judge *Judge
}

// Check has the type of [shirabe.Config.Check]. It returns the findings in the
// order of the text, one of them for each citation, and asks for a repair if
// anything was not found.
func (c Checker) Check(ctx context.Context, res *shirabe.Result) (shirabe.Verdict, error) {
	e := newExaminer(res, newLibrary(ctx, res, c.Fetch))
	answer := prose.Parse(res)
	blocks := blocksOf(answer)
	e.checkCitations()
	for _, b := range blocks {
		e.checkQuotations(b)
	}
	sentences := e.sentencesOf(blocks)
	e.checkFigures(sentences)
	e.checkLinks(answer)
	e.sortChecks()
	e.addEvidenceOfCitations()
	if c.Judge != nil {
		claims := e.claimsOf(sentences)
		c.Judge.decide(ctx, e, claims)
		e.addClaims(claims)
		e.sortChecks()
	}
	checks := make([]shirabe.Check, len(e.checks))
	for i, c := range e.checks {
		checks[i] = c.Check
	}
	return shirabe.Verdict{Checks: checks, Repair: repair(res, checks)}, ctx.Err()
}

// examiner holds the work on one answer.
type examiner struct {
	res     *shirabe.Result
	library *library
	// asked is all that the user wrote.
	asked     string
	citations []*citation
	checks    []*result
	tokenizer lexical.Tokenizer

	// Many answers need none of these.
	calculations func() []*calculation
	links        func() *knownLinks
	ownWords     func() *ownWords
	allPassages  func() []*passage
}

// A finding is what became of one check.
type finding struct {
	status      shirabe.CheckStatus
	source, why string
	evidence    []shirabe.Evidence
	// passages are those that the evidence is in.
	passages []*passage
	// cell is set for a figure in a table.
	cell *cell
	// isNowhere is set for an uncited figure that no source has.
	isNowhere bool
	// isOfDate is set for a part of a date, whose place says little about its sentence.
	isOfDate bool
	// isDistinct is set for a figure that is unlikely to be in its cell by chance.
	isDistinct bool
}

// A result is a check with the finding that it was made from.
type result struct {
	shirabe.Check
	found finding
}

type citation struct {
	// Start and End leave out the space and punctuation around the citing text.
	shirabe.Citation
	// document is nil if the source is unknown.
	document *document
	// passages are those that have the cited words.
	passages []*passage
	check    *result
}

func newExaminer(res *shirabe.Result, l *library) *examiner {
	e := &examiner{res: res, library: l, asked: res.Task}
	for _, step := range res.Steps {
		if step.Kind == shirabe.StepMessage && step.Text != res.Task {
			e.asked += "\n" + step.Text
		}
	}
	e.calculations = sync.OnceValue(e.gatherCalculations)
	e.links = sync.OnceValue(e.gatherLinks)
	e.ownWords = sync.OnceValue(e.gatherOwnWords)
	e.allPassages = sync.OnceValue(l.allPassages)
	return e
}

func (e *examiner) add(kind shirabe.CheckKind, text string, start, end int, found finding) *result {
	c := &result{found: found, Check: shirabe.Check{
		Kind: kind, Text: text, Start: start, End: end,
		Status: found.status, Source: found.source, Why: found.why, Evidence: found.evidence,
	}}
	e.checks = append(e.checks, c)
	return c
}

func (e *examiner) sortChecks() {
	slices.SortStableFunc(e.checks, func(a, b *result) int { return cmp.Compare(a.Start, b.Start) })
}

// checksIn returns those that begin between two offsets, once they are sorted.
func (e *examiner) checksIn(start, end int) []*result {
	first := sort.Search(len(e.checks), func(i int) bool { return e.checks[i].Start >= start })
	last := sort.Search(len(e.checks), func(i int) bool { return e.checks[i].Start >= end })
	return e.checks[first:max(first, last)]
}

func (e *examiner) checkCitations() {
	for _, given := range e.res.Citations {
		c := &citation{Citation: given, document: e.library.documents[given.Location]}
		found := e.findCitation(c)
		c.check, c.passages = e.add(shirabe.CheckCitation, c.Quote, c.Start, c.End, found), found.passages
		c.Start, c.End = claimSpan(e.res.Text, c.Start, c.End)
		e.citations = append(e.citations, c)
	}
}

// findCitation looks for the cited words on the cited page.
func (e *examiner) findCitation(c *citation) finding {
	found := finding{status: shirabe.NotFound, source: c.Location, why: WhyUnknownSource}
	if c.document == nil {
		return found
	}
	quote := verbatim(c.Quote, false)
	at, ok := e.library.onPage(c.document, c.Page, quote)
	if !ok && slices.ContainsFunc(c.document.pages[0], func(r *reading) bool { return r.fetched }) {
		at, ok = e.library.onPage(c.document, 0, quote, abridged(c.Quote, false))
	}
	if ok {
		return finding{status: shirabe.Found, source: c.Location, passages: at.passages()}
	}
	if why := c.document.blind(c.Page); why != "" {
		found.status, found.why = shirabe.Unchecked, why
		if len(c.document.picturesOf(c.Page)) > 0 {
			found.evidence = []shirabe.Evidence{{Source: c.Location, Page: c.Page, Picture: true}}
		}
		return found
	}
	// A passage that is all struck out can be cited, for what was struck.
	for _, r := range c.document.pages[c.Page] {
		if i := slices.IndexFunc(r.passages, func(p *passage) bool { return p.text == c.Quote }); i >= 0 {
			return finding{status: shirabe.Found, source: c.Location, passages: r.passages[i : i+1]}
		}
	}
	found.why = WhyNotInSource
	if _, ok := e.library.locate(quote); ok {
		found.why = WhyOtherSource
	}
	return found
}

// claimSpan trims the space and punctuation that a cited block shares with the
// sentences around it. A block with nothing else cites what comes before it.
func claimSpan(text string, start, end int) (int, int) {
	filler := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	end = len(strings.TrimRightFunc(text[:end], filler))
	if end <= start {
		return max(0, end-1), end
	}
	return end - len(strings.TrimLeftFunc(text[start:end], filler)), end
}

// citing returns the citations of any part of the answer between two offsets.
func (e *examiner) citing(start, end int) []*citation {
	first := sort.Search(len(e.citations), func(i int) bool { return e.citations[i].End > start })
	last := first
	for last < len(e.citations) && e.citations[last].Start < end {
		last++
	}
	return e.citations[first:last]
}

// sentencesOf returns the sentences and the cells of the answer, with their figures.
func (e *examiner) sentencesOf(blocks []*block) []*sentence {
	var sentences []*sentence
	var earlier quantity.Note
	for _, b := range blocks {
		for _, r := range remarksIn(b.prose) {
			earlier = earlier.Or(quantity.Note{Scales: r.Scales})
		}
		if note, isNote := quantity.WholeNote(b.prose); isNote {
			earlier = earlier.Or(quantity.Note{Scales: note.Scales})
		}
		for _, from := range b.sentences {
			_, to := b.widen(from, from+1)
			if from == to {
				continue
			}
			s := &sentence{block: b, from: from, to: to, text: b.prose[from:to], cited: e.citing(b.span(from, to))}
			if b.row != nil {
				e.placeInRow(s)
			}
			s.readFigures(earlier)
			sentences = append(sentences, s)
		}
	}
	return sentences
}

// placeInRow puts a cell's headings before its text, and gives it the citations of
// its row if it has none.
func (e *examiner) placeInRow(s *sentence) {
	b := s.block
	if first := b.row.cells[0]; first != b && !b.row.isHeader {
		headings := first.prose + " | " + b.column + " | "
		s.text, s.lead = headings+s.text, len(headings)
	}
	if len(s.cited) == 0 {
		s.cited, s.borrowed = e.citing(b.row.span()), true
	}
}

// span returns the place in the answer from the first text of the row to its last.
func (r *tableRow) span() (start, end int) {
	for _, cell := range r.cells {
		if cell.text == "" {
			continue
		}
		from, to := cell.span(0, len(cell.text))
		if end == 0 {
			start = from
		}
		end = to
	}
	return start, end
}
