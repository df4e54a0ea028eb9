package check

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	model "github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/quantity"
)

// A passage is one unit of citation.
type passage struct {
	reading *reading
	// index is its place in [shirabe.Source.Passages].
	index int
	text  string
	// from and to are its range of the library's folded text.
	from, to int
	// rows are the rows of tables that begin in it.
	rows []*row
	// These are set once they are needed.
	terms  termSet
	words  wordSet
	around []*mention

	// These are set by parse.
	lines    []*line
	mentions []*mention
	isParsed bool
}

// A line is a sentence of a passage, or a line of a list, without what is struck or hidden.
type line struct {
	passage *passage
	text    string
	// start is about where it begins in the passage.
	start int
	terms termSet
}

// A mention is a number in a source or in the result of a calculation.
type mention struct {
	quantity.Number
	// readings are the amounts that it can stand for, once its table's unit is applied.
	readings []quantity.Number
	// line or cell is where it stands. A number in a title has neither.
	line *line
	cell *cell
	// scaleUnknown is set where a heading that was not found may give it a scale.
	scaleUnknown bool
	// mayBeCount is set where its table's scale may be for money only.
	mayBeCount bool
	// withdrawn is set if it is struck out or hidden.
	withdrawn bool
}

// A remark is a note of a unit or a scale in the prose of a reading.
type remark struct {
	quantity.Remark
	// passage is the index of the passage that has it.
	passage int
}

// read finds the tables and the remarks of r, once.
func (r *reading) read() {
	if r.isRead {
		return
	}
	r.isRead = true
	if layout := r.source.Layout; layout != nil {
		for i := range layout.Tables {
			r.tables = append(r.tables, newTable(r, &layout.Tables[i]))
		}
	}
	for _, p := range r.passages {
		for _, part := range p.prose() {
			for _, found := range remarksIn(p.text[part.Start:part.End]) {
				// The header of a table is among the prose, and its remarks are for one column.
				if !r.isInHeader(found.Text) {
					found.Start += part.Start
					r.remarks, r.note = append(r.remarks, remark{found, p.index}), r.note.Or(found.Note)
				}
			}
		}
	}
}

// standingUnit returns a remark from earlier in the document that may give r a scale.
func (r *reading) standingUnit() string {
	if r.source.Layout == nil {
		return ""
	}
	return r.source.Layout.Unit
}

// remarksIn spares most prose a search, since a note in it has a bracket or names a scale.
func remarksIn(text string) []quantity.Remark {
	lower := strings.ToLower(text)
	hints := []string{"(", "（", "単位", "llion", "thousand", "in percent", "'000", "’000", "|"}
	if !slices.ContainsFunc(hints, func(hint string) bool { return strings.Contains(lower, hint) }) {
		return nil
	}
	return slices.DeleteFunc(quantity.Remarks(text), func(r quantity.Remark) bool { return len(r.Scales) == 0 && !r.Percent })
}

// prose returns the parts of p that are not rows of a table.
func (p *passage) prose() []model.Span {
	var parts []model.Span
	start := 0
	for _, r := range p.rows {
		if at := r.from.At; at.Start >= start && at.End <= len(p.text) {
			parts = append(parts, model.Span{Start: start, End: at.Start})
			start = max(at.Start, at.End)
		}
	}
	return append(parts, model.Span{Start: start, End: len(p.text)})
}

// parse finds the sentences and the numbers of p, once, and returns p.
func (p *passage) parse() *passage {
	if p.isParsed {
		return p
	}
	p.isParsed = true
	p.reading.read()
	for _, part := range p.prose() {
		p.addProse(part, p.reading.note)
	}
	for _, r := range p.rows {
		p.mentions = append(p.mentions, withoutLiterals(r.numbers(), p.reading.source.Query)...)
		p.addWithdrawn(p.text[min(r.from.At.Start, len(p.text)):min(r.from.At.End, len(p.text))], r.from.At.Start)
	}
	return p
}

// lineBreak matches the end of a line that the next one does not carry on.
var lineBreak = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)\n\s*\n|\n(?:\s*(?:[-*•|#>]|L?\d+[.):]))|\|[ \t]*\n`)
})

func (p *passage) addProse(part model.Span, note quantity.Note) {
	written := p.text[part.Start:part.End]
	text := withoutMarkup(model.InForce(written))
	starts := sentenceStarts(text)
	if strings.Contains(text, "\n") {
		for _, at := range lineBreak().FindAllStringIndex(text, -1) {
			starts = append(starts, at[0]+strings.IndexByte(text[at[0]:], '\n')+1)
		}
		slices.Sort(starts)
	}
	for i, start := range starts {
		end := len(text)
		if i+1 < len(starts) {
			end = starts[i+1]
		}
		trimmed := strings.TrimSpace(text[start:end])
		if trimmed == "" {
			continue
		}
		l := &line{passage: p, text: trimmed, start: part.Start + start + strings.Index(text[start:end], trimmed)}
		p.lines = append(p.lines, l)
		for _, m := range mentionsIn(l.text, l, note) {
			m.scaleUnknown = m.scaleUnknown || m.Scale == 0 && m.Unit.IsMoney() && p.reading.standingUnit() != ""
			p.mentions = append(p.mentions, m)
		}
	}
	p.addWithdrawn(written, part.Start)
}

// addWithdrawn adds the numbers that are struck out or hidden in some text of p.
func (p *passage) addWithdrawn(written string, start int) {
	if !strings.Contains(written, "~~") && !strings.Contains(written, "[hidden: ") {
		return
	}
	for text := range strings.Lines(written) {
		inForce := quantity.Find(model.InForce(text))
		l := &line{passage: p, text: text, start: start}
		for _, m := range mentionsIn(text, l, quantity.Note{}) {
			m.withdrawn = true
			if !slices.ContainsFunc(inForce, func(n quantity.Number) bool { return n.Value == m.Value }) {
				p.mentions = append(p.mentions, m)
			}
		}
		start += len(text)
	}
}

// mentionsIn returns the numbers in prose, which a note nearby may or may not be meant for.
func mentionsIn(text string, l *line, note quantity.Note) []*mention {
	// A row that was cut from its table has lost the heading that gives its scale.
	isRow := strings.Contains(text, " | ") && len(note.Scales) == 0
	var mentions []*mention
	for _, whole := range quantity.Find(text) {
		for _, n := range append([]quantity.Number{whole}, whole.Parts...) {
			readings := append(n.Readings(), note.Apply(n)...)
			mentions = append(mentions, &mention{Number: n, readings: readings, line: l, scaleUnknown: isRow && n.Scale == 0})
		}
	}
	return mentions
}

// surroundings returns the numbers in what Claude saw p under: the name, title and
// date of its document, its headings, the headers of its tables and the conditions of its query.
func (p *passage) surroundings() []*mention {
	if p.around != nil {
		return p.around
	}
	d := p.reading.document
	if d.heading == nil {
		name := strings.NewReplacer("_", " ", "-", " ").Replace(d.location)
		d.heading = append([]*mention{}, mentionsIn(d.title+"\n"+d.date, nil, quantity.Note{})...)
		for _, m := range mentionsIn(name, nil, quantity.Note{}) {
			if m.Year() != 0 || m.Form == quantity.Month {
				d.heading = append(d.heading, m)
			}
		}
	}
	// What a query selects is its result. The rest of it says which rows were meant.
	_, conditions := splitQuery(p.reading.source.Query)
	lines := append(slices.Clone(p.headings()), strings.ReplaceAll(conditions, "%", " "))
	for _, t := range p.tables() {
		lines = append(lines, t.heading())
	}
	p.around = append(mentionsIn(strings.Join(lines, "\n"), nil, quantity.Note{}), d.heading...)
	return p.around
}

func (p *passage) wordSet() wordSet {
	if p.words == nil {
		p.words = wordsOf(p.text)
	}
	return p.words
}

// headings returns those that p begins under.
func (p *passage) headings() []string {
	var headings []string
	if layout := p.reading.source.Layout; layout != nil {
		for _, section := range layout.Sections {
			if section.At.Passage > p.index {
				break
			}
			headings = section.Headings
			if section.At.Passage == p.index {
				break
			}
		}
	}
	return headings
}

// tables returns those that have a row in p.
func (p *passage) tables() []*table {
	p.reading.read()
	var tables []*table
	for _, r := range p.rows {
		if !slices.Contains(tables, r.table) {
			tables = append(tables, r.table)
		}
	}
	return tables
}

// passage returns the one that has m, or nil.
func (m *mention) passage() *passage {
	switch {
	case m.cell != nil:
		return m.cell.row.passage
	case m.line != nil:
		return m.line.passage
	}
	return nil
}
