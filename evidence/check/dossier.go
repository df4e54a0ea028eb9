package check

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/evidence"
	pieces "github.com/shirabe-agent/shirabe/internal/passage"
	"github.com/shirabe-agent/shirabe/internal/quantity"
)

// A dossier is a claim with its evidence, ready to go into a brief.
type dossier struct {
	claim      *claim
	cites, see []exhibit
	pictures   []*shirabe.Source
	cells      []string
	note       string
}

// The limits of one brief, and of what is sought for a claim that cites nothing.
const (
	mostClaims    = 20
	mostBytes     = 48_000
	mostPictures  = 4
	mostContext   = 240
	mostQuestion  = 1500
	screenedPlace = 3
	confirmedRoom = 8000
)

// openQuestions says what the judge must settle about a figure that code could not.
var openQuestions = map[string]string{
	WhySign:        "the digits match; see that the words agree with the source's sign",
	WhyUnitUnknown: "the digits match; see that the unit and the scale do",
	WhyWithdrawn:   "the source has it struck out or hidden",
	WhyMisread:     "it was read from a scan, and marked as doubtful",
}

// distinctDigits is how many digits make a number unlikely to recur by chance.
const distinctDigits = 3

// cells names the row and the column of a figure, or of each operand behind it. A
// small model easily miscounts the bars of a wide table, and code does not.
func (r *result) cells() []string {
	if r.Kind != shirabe.CheckFigure || r.found.isOfDate {
		return nil
	}
	var cells []string
	add := func(figure string, evidence shirabe.Evidence) {
		if evidence.Table == nil {
			return
		}
		if name := nameOfCell(evidence); name != "" {
			cells = append(cells, figure+": "+name)
		}
	}
	for _, evidence := range r.Evidence {
		if r.found.isDistinct {
			add(r.Text, evidence)
		}
		for _, input := range evidence.Inputs {
			if numbers := quantity.InCell(input.Text); len(numbers) > 0 && numbers[0].Significant() >= distinctDigits {
				add(input.Text, input)
			}
		}
	}
	return cells
}

// standing returns the highest and the lowest figures in the column of c, if the
// cited passages lack some of its rows. A ranking cannot be judged without them.
func (c *cell) standing(cited []*passage) []exhibit {
	const highest, lowest = 6, 3
	t := c.row.table
	if !slices.ContainsFunc(t.rows, func(r *row) bool { return !slices.Contains(cited, r.passage) }) {
		return nil
	}
	rows := slices.DeleteFunc(slices.Clone(t.rows), func(r *row) bool { return r.cell(c.column) == nil })
	value := func(r *row) float64 { return signed(r.cell(c.column).numbers[0]) }
	slices.SortStableFunc(rows, func(a, b *row) int { return cmp.Compare(value(b), value(a)) })
	var entries []string
	for i, r := range rows {
		if i < highest || i >= len(rows)-lowest {
			entries = append(entries, excerpt(r.label.text, 40)+": "+r.cell(c.column).text())
		} else if i == highest {
			entries = append(entries, "…")
		}
	}
	return []exhibit{{
		From:  placeOf(t.reading.source),
		Table: fmt.Sprintf("The column %q, from highest to lowest, over the %d rows that were read", t.from.Columns[c.column].Header, len(rows)),
		Text:  strings.Join(entries, "; "),
	}}
}

// searches returns the latest that the run made, by which to judge a claim that
// something was not found.
func (e *examiner) searches() []exhibit {
	const most = 12
	all := e.ownWords().searches
	if len(all) == 0 {
		return nil
	}
	return []exhibit{{From: "the searches that were made", Text: strings.Join(all[max(0, len(all)-most):], "\n")}}
}

// dossierOf gathers the evidence for c. A thorough one, which is for a verdict
// that will stand, looks further for a claim that cites nothing.
func (e *examiner) dossierOf(c *claim, isThorough bool) dossier {
	d := dossier{claim: c}
	var cited, others []*passage
	for _, citation := range c.cited {
		cited = append(cited, citation.passages...)
		d.pictures = append(d.pictures, citation.pictures()...)
		if len(citation.passages) > 0 && citation.passages[0].reading.fetched {
			others = append(others, e.bestPassages(c.text, citation.passages[0].reading.passages, 2)...)
		}
	}
	for _, p := range cited {
		others = append(others, p.introduction()...)
	}
	var notes []string
	for _, part := range c.parts {
		if part.Kind == shirabe.CheckCitation {
			continue
		}
		others = append(others, part.found.passages...)
		for _, evidence := range part.Evidence {
			if evidence.Source == "" && evidence.Formula != "" {
				d.see = append(d.see, exhibit{Formula: evidence.Formula, Text: evidence.Text})
			}
		}
		d.cells = unique(slices.Concat(d.cells, part.cells()))
		if part.found.isNowhere {
			notes = append(notes, part.Text+": no source has this figure")
		} else if question := openQuestions[part.Why]; question != "" {
			notes = append(notes, part.Text+": "+question)
		}
		if c := part.found.cell; c != nil && c.isFigure && !part.found.isOfDate {
			d.see = append(d.see, c.standing(cited)...)
		}
	}
	d.note = strings.Join(notes, "; ")
	if len(c.cited) == 0 {
		others = append(others, e.seekEvidence(c, isThorough)...)
		d.see = slices.Concat(d.see, e.toolReports(c), e.searches())
		if isThorough {
			d.pictures = e.latestPictures()
		}
	}
	c.shown = unique(slices.Concat(cited, others))
	for _, p := range c.shown {
		if slices.Contains(cited, p) {
			d.cites = append(d.cites, p.exhibit())
		} else {
			d.see = append(d.see, p.exhibit())
		}
	}
	d.pictures = unique(d.pictures)
	for _, picture := range d.pictures {
		shown := exhibit{From: placeOf(picture), Picture: pictureName(picture)}
		if len(c.cited) > 0 {
			d.cites = append(d.cites, shown)
		} else {
			d.see = append(d.see, shown)
		}
	}
	return d
}

// introduction returns the passage before a table that has no caption, which is
// then all that can say what its figures are.
func (p *passage) introduction() []*passage {
	for _, t := range p.tables() {
		first := slices.Index(p.reading.passages, t.rows[0].passage)
		if t.from.Caption == "" && first > 0 {
			return p.reading.passages[first-1 : first]
		}
	}
	return nil
}

func unique[T comparable](list []T) []T {
	var kept []T
	for _, item := range list {
		if !slices.Contains(kept, item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// seekEvidence returns the passages that may bear on a claim that cites nothing:
// those cited beside it, the likest, and then the rest that the answer cites.
func (e *examiner) seekEvidence(c *claim, isThorough bool) []*passage {
	var nearby, cited []*passage
	for _, citation := range c.nearby {
		nearby = append(nearby, citation.passages...)
	}
	for _, citation := range e.citations {
		cited = append(cited, citation.passages...)
	}
	nearby = unique(nearby)
	found := slices.Concat(nearby[:min(len(nearby), screenedPlace)], e.bestPassages(c.text, e.allPassages(), screenedPlace))
	if !isThorough {
		return found
	}
	var kept []*passage
	room := confirmedRoom
	for _, p := range slices.Concat(found, e.bestPassages(c.text, cited, screenedPlace), cited) {
		if !slices.Contains(kept, p) && (len(p.text) <= room || len(kept) == 0) {
			kept, room = append(kept, p), room-len(p.text)
		}
	}
	return kept
}

// toolReports returns the likest of what tools returned that is no source.
func (e *examiner) toolReports(c *claim) []exhibit {
	const most = 2
	own := e.ownWords()
	if own.pieces == nil {
		for _, report := range own.reports {
			if report.isNote {
				continue
			}
			for _, text := range evidence.Passages(report.text) {
				own.pieces = append(own.pieces, exhibit{From: "the tool " + report.tool, Text: text})
				own.pieceTerms = append(own.pieceTerms, e.termsOf(text))
			}
		}
	}
	order, _ := e.rank(c.text, own.pieceTerms)
	var best []exhibit
	for _, i := range order[:min(len(order), most)] {
		best = append(best, own.pieces[i])
	}
	return best
}

// latestPictures returns the last few that Claude was shown, which it may have
// had no way to cite.
func (e *examiner) latestPictures() []*shirabe.Source {
	all := e.library.pictures
	return slices.Clone(all[max(0, len(all)-mostPictures):])
}

func placeOf(s *shirabe.Source) string {
	place := s.Location
	if s.Page > 0 {
		place += ", page " + strconv.Itoa(s.Page)
	}
	return place
}

// pictureName differs between two pictures of one page.
func pictureName(s *shirabe.Source) string {
	return fmt.Sprintf("picture-%08x", crc32.ChecksumIEEE([]byte(s.Picture.Base64)))
}

// exhibit returns p with what stands outside it and is needed to read it.
func (p *passage) exhibit() exhibit {
	r := p.reading
	x := exhibit{From: placeOf(r.source), Headings: strings.Join(p.headings(), " > "), Formula: r.source.Query, Text: strings.TrimSpace(p.text)}
	if d := r.document; d.title != "" && d.title != d.location || d.date != "" {
		x.From += " (" + strings.Trim(d.title+", "+d.date, ", ") + ")"
	}
	text := fold(p.text)
	isMissing := func(part string) bool { return !strings.Contains(text, fold(part)) }
	var outside []string
	for _, t := range p.tables() {
		t.parse()
		outside = append(outside, t.from.Caption, t.unit)
		var headers []string
		for _, c := range t.from.Columns {
			headers = append(headers, c.Header)
		}
		if slices.ContainsFunc(headers, isMissing) {
			outside = append(outside, "Columns: | "+strings.Join(headers, " | ")+" |")
		}
	}
	if len(p.rows) > 0 {
		outside = append(outside, p.rows[0].group)
	} else if r.source.Layout == nil && len(r.remarks) > 0 {
		outside = append(outside, r.remarks[0].Text)
	}
	if unit := r.standingUnit(); unit != "" && !slices.ContainsFunc(p.tables(), func(t *table) bool { return t.unit != "" }) {
		outside = append(outside, "Earlier in the document: "+unit)
	}
	x.Table = strings.Join(slices.DeleteFunc(outside, func(part string) bool { return !isMissing(part) }), "\n")
	if i := slices.Index(r.passages, p); i > 0 && len(p.rows) == 0 && p.goesOnFrom(r.passages[i-1]) {
		previous := r.passages[i-1].text
		x.Before = "…" + previous[runeStart(previous, max(0, len(previous)-mostContext)):]
	}
	return x
}

// goesOnFrom reports whether p begins in the paragraph that another ends in.
func (p *passage) goesOnFrom(previous *passage) bool {
	return !strings.HasSuffix(previous.text, "\n") && !strings.HasPrefix(p.text, pieces.Gap)
}
