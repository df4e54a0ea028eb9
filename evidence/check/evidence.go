package check

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/evidence/internal/lexical"
)

const (
	// longestSentence is the most bytes that are shown of one.
	longestSentence = 600
	// widestRow is the most columns that are shown of a table.
	widestRow = 8
	// mostEvidence is the most places that are shown for one check.
	mostEvidence = 4
)

func (r *reading) evidence() shirabe.Evidence {
	return shirabe.Evidence{Source: r.source.Location, Page: r.source.Page, Formula: r.source.Query}
}

// evidence returns the cell or the sentence that has m.
func (m *mention) evidence() shirabe.Evidence {
	if m.cell != nil {
		return m.cell.evidence()
	}
	return m.line.evidence(m.Start, m.End)
}

// evidence returns the sentence with a range of it marked. Of a long one it
// returns the part around that range.
func (l *line) evidence(start, end int) shirabe.Evidence {
	from, to := 0, len(l.text)
	if to > longestSentence {
		from = runeStart(l.text, max(0, min(start-longestSentence/2, to-longestSentence)))
		to = runeStart(l.text, min(to, max(end, from+longestSentence)))
	}
	evidence := l.passage.reading.evidence()
	if from > 0 {
		evidence.Text = "…"
	}
	if end > 0 {
		evidence.Start, evidence.End = len(evidence.Text)+start-from, len(evidence.Text)+end-from
	}
	evidence.Text += l.text[from:to]
	if to < len(l.text) {
		evidence.Text += "…"
	}
	if layout := l.passage.reading.source.Layout; layout != nil {
		for _, printed := range layout.Lines {
			if at := printed.At; at.Passage == l.passage.index && at.Start < l.start+to && at.End > l.start+from {
				evidence.Boxes = append(evidence.Boxes, printed.Box)
			}
		}
	}
	return evidence
}

func runeStart(text string, at int) int {
	for at > 0 && at < len(text) && !utf8.RuneStart(text[at]) {
		at--
	}
	return at
}

func (c *cell) evidence() shirabe.Evidence {
	evidence, shown := c.row.evidenceAround(c.column)
	evidence.Text, evidence.Column = c.text(), slices.Index(shown, c.column)
	if box := c.row.table.from.CellBox(c.row.index, c.column); box != (shirabe.Box{}) {
		evidence.Boxes = []shirabe.Box{box}
	}
	return evidence
}

// evidenceAround returns the row, and which columns are in it: of a wide table,
// the first two and those around one.
func (r *row) evidenceAround(column int) (shirabe.Evidence, []int) {
	const labels = 2
	t := r.table
	t.parse()
	first := max(labels, min(column-(widestRow-labels)/2, len(t.columns)-(widestRow-labels)))
	part := *t.from
	part.Unit, part.Columns = t.unit, nil
	part.Rows = []shirabe.Row{{Group: r.group, Number: r.from.Number, Box: r.from.Box}}
	var shown []int
	for i, c := range t.from.Columns {
		if i >= labels && (i < first || i >= first+widestRow-labels) {
			continue
		}
		shown, part.Columns = append(shown, i), append(part.Columns, c)
		if i < len(r.from.Cells) {
			part.Rows[0].Cells = append(part.Rows[0].Cells, r.from.Cells[i])
		}
	}
	evidence := t.reading.evidence()
	evidence.Table = &part
	if r.from.Box != (shirabe.Box{}) {
		evidence.Boxes = []shirabe.Box{r.from.Box}
	}
	return evidence, shown
}

// A termSet holds the words of a text as a search takes them.
type termSet map[lexical.Term]bool

func (e *examiner) termsOf(text string) termSet {
	set := termSet{}
	for term := range e.tokenizer.Terms(text) {
		set[term] = true
	}
	return set
}

// grammarTerms are those that any two sentences may share.
var grammarTerms = sync.OnceValue(func() termSet {
	return new(examiner).termsOf(strings.Join(slices.Collect(maps.Keys(roles())), " "))
})

// rank returns the indexes of the sets that share terms with text, the best first,
// and the score of each set. A term counts for more the fewer sets have it.
func (e *examiner) rank(text string, sets []termSet) (order []int, scores []float64) {
	scores = make([]float64, len(sets))
	for _, term := range slices.Sorted(maps.Keys(e.termsOf(text))) {
		if grammarTerms()[term] {
			continue
		}
		var holders []int
		for i, set := range sets {
			if set[term] {
				holders = append(holders, i)
			}
		}
		for _, i := range holders {
			scores[i] += math.Log(1 + float64(len(sets))/float64(len(holders)))
		}
	}
	for i, score := range scores {
		if score > 0 {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	return order, scores
}

// bestPassages returns up to so many of the passages that share most with text.
func (e *examiner) bestPassages(text string, passages []*passage, most int) []*passage {
	sets := make([]termSet, len(passages))
	for i, p := range passages {
		if p.terms == nil {
			p.terms = e.termsOf(p.text)
		}
		sets[i] = p.terms
	}
	order, _ := e.rank(text, sets)
	var best []*passage
	for _, i := range order[:min(len(order), most)] {
		best = append(best, passages[i])
	}
	return best
}

// bestEvidence returns up to so many of the sentences and rows in some passages
// that share most with text, in their own order.
func (e *examiner) bestEvidence(text string, passages []*passage, most int) []shirabe.Evidence {
	const closeToBest = 0.6
	var sets []termSet
	var places []func() shirabe.Evidence
	for _, p := range passages {
		for _, l := range p.parse().lines {
			if len(p.rows) > 0 && strings.HasPrefix(l.text, "|") || strings.HasPrefix(l.text, "#") {
				continue // A heading, or the header of a table, states nothing.
			}
			if l.terms == nil {
				l.terms = e.termsOf(l.text)
			}
			sets, places = append(sets, l.terms), append(places, func() shirabe.Evidence { return l.evidence(0, 0) })
		}
		for _, r := range p.rows {
			sets = append(sets, e.termsOf(strings.Join(r.from.Cells, " ")))
			places = append(places, func() shirabe.Evidence {
				evidence, _ := r.evidenceAround(0)
				return evidence
			})
		}
	}
	order, scores := e.rank(text, sets)
	best := slices.DeleteFunc(slices.Clone(order[:min(len(order), most)]), func(i int) bool { return scores[i] < closeToBest*scores[order[0]] })
	slices.Sort(best)
	var evidence []shirabe.Evidence
	for _, i := range best {
		evidence = append(evidence, places[i]())
	}
	return evidence
}

// addEvidenceOfCitations gives each citation the places in its passage that the
// citing text rests on: those of its figures and quotations, or else the likest.
func (e *examiner) addEvidenceOfCitations() {
	for _, c := range e.citations {
		if len(c.passages) == 0 {
			continue
		}
		var evidence []shirabe.Evidence
		for _, inner := range e.checksIn(c.check.Start, c.check.End) {
			isHere := slices.ContainsFunc(inner.found.passages, func(p *passage) bool { return slices.Contains(c.passages, p) })
			if inner.Kind != shirabe.CheckCitation && isHere && !inner.found.isOfDate && len(inner.Evidence) > 0 && inner.Evidence[0].Source != "" {
				evidence = addEvidence(evidence, inner.Evidence[0])
			}
		}
		if len(evidence) == 0 {
			evidence = e.bestEvidence(e.res.Text[c.Start:c.End], c.passages, 2)
		}
		c.check.Evidence = evidence
	}
}

// addEvidence adds the places that list lacks, as far as there is room.
func addEvidence(list []shirabe.Evidence, more ...shirabe.Evidence) []shirabe.Evidence {
	for _, added := range more {
		isKnown := slices.ContainsFunc(list, func(known shirabe.Evidence) bool {
			return known.Source == added.Source && known.Page == added.Page && known.Text == added.Text && known.Column == added.Column &&
				slices.Equal(cellsOf(known), cellsOf(added))
		})
		if !isKnown && len(list) < mostEvidence {
			list = append(list, added)
		}
	}
	return list
}

func cellsOf(evidence shirabe.Evidence) []string {
	if evidence.Table == nil || len(evidence.Table.Rows) == 0 {
		return nil
	}
	return evidence.Table.Rows[0].Cells
}
