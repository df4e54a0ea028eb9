package check

import (
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// This file finds a figure that is taken from the wrong row or column. It does so
// only where the sentence names another one of the same table, in the table's
// own words, and gives no figure for it. What is paraphrased is left to the judge.

// A rival is a cell that a sentence may mean in place of the one whose figure it gives.
type rival struct {
	cell *cell
	// label names its row or column, and own names that of the figure's cell.
	label, own label
	why        string
}

// rivalsOf returns the other figures of the same kind in the row and the column of c.
func rivalsOf(c *cell) []rival {
	t := c.row.table
	var rivals []rival
	isAlike := func(other *cell) bool { return other != nil && other != c && other.isPercent() == c.isPercent() }
	for _, r := range t.rows {
		if other := r.cell(c.column); isAlike(other) {
			rivals = append(rivals, rival{other, r.label, c.row.label, WhyOtherRow})
		}
	}
	if c.row.underNewHeader || t.columns[c.column].isChange {
		return rivals
	}
	for i, column := range t.columns {
		if other := c.row.cell(i); isAlike(other) && !column.isChange {
			rivals = append(rivals, rival{other, column.label, t.columns[c.column].label, WhyOtherColumn})
		}
	}
	return rivals
}

// misplaced returns the cell that the sentence of f names, if that is not c.
func (f *figure) misplaced(c *cell) (rival, bool) {
	if c == nil || !c.isFigure {
		return rival{}, false
	}
	f.sentence.analyse()
	place := f.place(c)
	var best rival
	bestScore := 0.0
	for _, r := range rivalsOf(c) {
		score := max(place.namesPeriodOf(r), place.namesWordsOf(r))
		if score > bestScore && !f.isGivenElsewhere(r) {
			best, bestScore = r, score
		}
	}
	if bestScore == 0 {
		return place.breaksRow()
	}
	return best, true
}

// breaksRow finds a figure that is given as another value of the same thing as its
// neighbour, as in "rose 4% to 913", and is in another row. It needs no label, and
// so holds in any language.
func (p place) breaksRow() (rival, bool) {
	f, t := p.figure, p.cell.row.table
	amounts := f.sentence.amounts()
	if len(amounts) != 2 || f.sentence.lead > 0 || pairsUp(f.sentence.text) {
		return rival{}, false
	}
	first, second := amounts[0], amounts[1]
	namesAnother := slices.ContainsFunc(f.sentence.words, func(w word) bool {
		isNear := w.start > first.End && w.start < second.Start || w.start > second.End && w.start < second.End+len(" of the")+1
		return isNear && w.role == naming && !isVerb(w) && !p.followsFigure(w)
	})
	if namesAnother || whole().match(first.around()) || whole().match(second.around()) {
		return rival{}, false
	}
	other := first
	if f == first {
		other = second
	}
	cells := slices.DeleteFunc(slices.Clone(other.matches), func(m match) bool { return m.fit == wrong })
	if len(cells) != 1 || cells[0].cell == nil || cells[0].cell.row.table != t {
		return rival{}, false
	}
	beside := cells[0].cell
	meant := beside.row.cell(p.cell.column)
	if meant == nil || meant == p.cell || meant == beside || meant.isPercent() != p.cell.isPercent() {
		return rival{}, false
	}
	// The one whose row is named less is at fault, or else the second.
	own, others := coverage(p.cell.row.label, beside.row.label, f.sentence.words), coverage(beside.row.label, p.cell.row.label, f.sentence.words)
	isAtFault := own <= 0 && (others > 0 || f == second)
	return rival{meant, beside.row.label, p.cell.row.label, WhyOtherRow}, isAtFault
}

// pairsUp reports whether a sentence lists its subjects first, and then their figures.
func pairsUp(text string) bool {
	return strings.Contains(text, "respective") || strings.Contains(text, "それぞれ")
}

// isGivenElsewhere reports whether another figure of the sentence is the rival's,
// and so explains why that is named. It does not if the two have changed places.
func (f *figure) isGivenElsewhere(r rival) bool {
	return slices.ContainsFunc(f.sentence.amounts(), func(other *figure) bool {
		if other == f || other.Percent != f.Percent || !other.isIn(func(c *cell) bool { return c == r.cell }) {
			return false
		}
		clause := other.clause()
		isSwapped := anyMeans(clause.periods, without(r.own.periods, r.label.periods)) && !anyMeans(clause.periods, r.label.periods) ||
			coverage(r.own, r.label, clause.words) == 1 && coverage(r.label, r.own, clause.words) == 0
		return !isSwapped
	})
}

// isIn reports whether f matches a cell that passes a test.
func (f *figure) isIn(test func(*cell) bool) bool {
	return slices.ContainsFunc(f.matches, func(m match) bool { return m.fit > wrong && m.cell != nil && test(m.cell) })
}

// A clause is the part of a sentence that goes with one figure.
type clause struct {
	start, end int
	words      []word
	// periods are those that it is said to be for, and not those that it is compared with.
	periods []period
}

var (
	// compared marks a year or a figure that another is measured against.
	compared = sync.OnceValue(func() cues {
		const filler = `(?: (?:in|the|that|of|fiscal|about|around|roughly|approximately|just|only|nearly|almost|over|some))*`
		return newCues(`\b(?:from|than|since|on|over|versus|vs\.?|against|after|before|compared (?:with|to)|start|beginning|began|entering)`+filler,
			`(?: ?年度?| ?\d+ ?月期?|末|同期|[\p{Katakana}円人台件])*(?:比|から|より|以[来降前]|[にと]比|に対し|を[上下]回|の?初|の?期首)`)
	})
	// otherTime marks a figure that is for a time before or after the one that is named.
	otherTime = sync.OnceValue(func() cues {
		const other = `(?:earlier|before|prior|previous(?:ly)?|preceding|following|next|later|last|ago|opening)`
		return newCues(`\b`+other+`\b[^,;\d]{0,30}|[前翌昨][年期][^、\d比]{0,12}|期首[^、\d]{0,8}`, `(?: [a-z-]+){0,3} `+other+`\b`)
	})
	// whole marks the total that something is a part of.
	whole = sync.OnceValue(func() cues {
		return newCues(`\b(?:out of|of (?:the|a|an|its|their))(?: [a-z'’]+){0,2}`, counter+`(?:のうち|中)`)
	})
	// change marks a figure by which something moved.
	change = sync.OnceValue(func() cues {
		return newCues(`(?:, (?:up|down)|\b(?:by|(?:was|were|is|are|went) (?:up|down)|rose|fell|grew|(?:in|de)creased?(?: of)?|added))(?: [a-z]+ly| about| some)?`, counter+`の?(?:[増減]|[上下]回)`)
	})
)

// clause returns the part of the sentence between the marks that part f from the
// figures on either side of it.
func (f *figure) clause() clause {
	s := f.sentence
	c := clause{end: len(s.text)}
	amounts := s.amounts()
	for i := 1; i < len(amounts); i++ {
		cut := s.partingBetween(amounts[i-1], amounts[i])
		if cut >= 0 && cut < f.Start {
			c.start = cut
		} else if cut >= 0 {
			c.end = min(c.end, cut)
		}
	}
	for _, w := range s.words {
		if w.start >= c.start && w.start < c.end {
			c.words = append(c.words, w)
		}
	}
	c.periods = f.periodsWithin(c.start, c.end)
	return c
}

// partingBetween returns the place of the first word or mark that parts two figures, or -1.
func (s *sentence) partingBetween(a, b *figure) int {
	for _, w := range s.words {
		isInDate := w.written == "," && slices.ContainsFunc(s.figures, func(day *figure) bool { return day.isDate && day.End == w.start && day.Value <= 31 })
		parts := w.role == parting && !isInDate || slices.Contains([]string{"to", "from", "versus", "vs", "against", "compared", "than"}, w.stem)
		if parts && w.start >= a.End && w.start < b.Start {
			return w.start
		}
	}
	if at := strings.Index(s.text[a.End:b.Start], "から"); at >= 0 {
		return a.End + at
	}
	return -1
}

// periodsWithin returns the periods that a range of the sentence gives for f.
func (f *figure) periodsWithin(start, end int) []period {
	var periods []period
	for _, p := range f.sentence.periods {
		// In "2023年度（2024年3月期）" the second says what the first means.
		isGlossed := p.isFiscal && slices.ContainsFunc(f.sentence.periods, func(next period) bool {
			return next.endsEarly && next.year == p.year+1 && next.start > p.end && next.start-p.end <= len("年度（令和")
		})
		if p.start >= start && p.start < end && !isGlossed && !compared().match(around(f.sentence.text, p.start, p.end)) {
			periods = append(periods, p)
		}
	}
	return periods
}

// A place is what a sentence says about where one figure belongs, read beside the
// cell that has that figure.
type place struct {
	figure *figure
	cell   *cell
	clause clause
	// periods are those of the clause or, if it has none, of the sentence.
	periods []period
	// lead and tail are the words before and after the figure that can name it.
	lead, tail []word
	// rest are the other words of the sentence that no other figure has a claim on.
	rest []word
}

func (f *figure) place(c *cell) place {
	p := place{figure: f, cell: c, clause: f.clause()}
	p.periods = p.clause.periods
	before, after := f.around()
	switch isCompared := compared().match(before, after); {
	case otherTime().match(before, after) && !p.hasPeriodBeside(), isCompared && !p.hasPeriodBeside():
		p.periods = nil
	case len(p.periods) == 0:
		p.periods = f.periodsWithin(0, len(f.sentence.text))
	}
	p.tail = p.findTail()
	if !whole().match(before, after) && !p.isDescribedOtherwise() {
		p.lead = p.findLead()
	}
	p.rest = slices.Clone(f.sentence.words)
	for _, other := range f.sentence.amounts() {
		taken := other.clause()
		if taken.start != p.clause.start && !pairsUp(f.sentence.text) && p.clauseNamesAnotherRow() {
			p.rest = slices.DeleteFunc(p.rest, func(w word) bool { return w.start >= taken.start && w.start < taken.end })
		}
	}
	return p
}

// hasPeriodBeside reports whether a year goes directly with the figure, as in
// "5 in 2018" or "2018年の5".
func (p place) hasPeriodBeside() bool {
	f := p.figure
	return slices.ContainsFunc(p.clause.periods, func(period period) bool {
		if period.year < 0 {
			return false
		}
		if period.start < f.Start {
			between := f.sentence.text[period.end:f.Start]
			return len(between) <= len("年12月期の約") && strings.Contains(between, "の")
		}
		return !slices.ContainsFunc(p.clause.words, func(w word) bool {
			return w.start > f.End && w.start < period.start && (w.role == naming || w.role == parting && w.written != ",")
		})
	})
}

func (p place) clauseNamesAnotherRow() bool {
	return slices.ContainsFunc(p.cell.row.table.rows, func(r *row) bool {
		return r != p.cell.row && coverage(r.label, p.cell.row.label, p.clause.words) == 1
	})
}

// findTail returns the phrase that goes on from the figure, as in "5 tonnes of diesel".
func (p place) findTail() []word {
	const longest = 7
	_, after := p.figure.around()
	if strings.ContainsFunc(after, isUnspaced) && !strings.Contains(after[:min(len(after), len("万トンの"))], "の") {
		return nil
	}
	var tail []word
	for i, w := range p.clause.words {
		if w.start < p.figure.End {
			continue
		}
		// In "5 from customers based in Japan" the verb is within the phrase.
		isParticiple := len(tail) > 1 && i+1 < len(p.clause.words) && p.clause.words[i+1].stem == "in"
		isCopula := slices.Contains([]string{"is", "are", "was", "were", "has", "have", "had"}, w.stem)
		isComparison := slices.Contains([]string{"than", "as", "with", "against", "versus", "compared", "out", "more", "less"}, w.stem)
		if w.role == parting || isCopula || isComparison || len(tail) == longest || p.isForeign(w) && isVerb(w) && !isParticiple {
			break
		}
		tail = append(tail, w)
	}
	return tail
}

// isForeign reports whether w names something that is in no label of the table.
func (p place) isForeign(w word) bool {
	t := p.cell.row.table
	has := func(l label) bool { return l.has(w) || slices.Contains(l.namedIn([]word{w}), true) }
	return w.role == naming && !slices.ContainsFunc(t.rows, func(r *row) bool { return has(r.label) }) &&
		!slices.ContainsFunc(t.columns, func(c *column) bool { return has(c.label) })
}

// isVerb goes by the form of a word: its ending or, in Japanese, that it is one character.
func isVerb(w word) bool {
	irregular := []string{"rose", "fell", "grew", "held", "made", "took", "brought", "came", "stood", "spent", "paid", "went"}
	return hasSuffix(w.written, "ed", "ing") || slices.Contains(irregular, w.written) || len(w.written) == len("対") && w.written[0] >= utf8.RuneSelf
}

// isDescribedOtherwise reports whether the figure is followed by a name of its
// own that is not the source's, as in "5 million of staff costs".
func (p place) isDescribedOtherwise() bool {
	if len(p.tail) == 0 || p.tail[0].role != linking && p.tail[0].stem[0] < utf8.RuneSelf {
		return false
	}
	known := wordsOf(p.cell.row.passage.text)
	hasName := false
	for _, w := range p.tail {
		if w.role == linking && hasName {
			break
		}
		if p.isForeign(w) && !known[w.stem] && !p.followsFigure(w) {
			return true
		}
		hasName = hasName || w.role != linking
	}
	return false
}

// findLead returns the words before the figure, back to where another subject may begin.
func (p place) findLead() []word {
	const mostForeign = 5
	s := p.figure.sentence
	var lead []word
	foreign, hasRowLabel := 0, false
	for _, w := range slices.Backward(s.words) {
		if w.start >= p.figure.Start {
			continue
		}
		leavesClause := w.role == parting || w.start < p.clause.start
		if s.lead == 0 && !pairsUp(s.text) && (leavesClause && foreign > 0 && !hasRowLabel || w.start < p.clause.start && hasRowLabel || foreign > mostForeign) {
			break
		}
		if p.isForeign(w) && !isVerb(w) && !p.followsFigure(w) {
			foreign++
		}
		hasRowLabel = hasRowLabel || w.start >= p.clause.start && w.role == naming &&
			slices.ContainsFunc(p.cell.row.table.rows, func(r *row) bool { return slices.Contains(r.label.namedIn([]word{w}), true) })
		lead = append(lead, w)
	}
	return lead
}

// followsFigure reports whether w is the unit of a figure, such as the 円 of "5億円".
func (p place) followsFigure(w word) bool {
	return slices.ContainsFunc(p.figure.sentence.figures, func(f *figure) bool { return f.End == w.start })
}

// namesPeriodOf returns a score above zero if the sentence gives the figure for
// the rival's year, and not for its own.
func (p place) namesPeriodOf(r rival) float64 {
	own, other := without(r.own.periods, r.label.periods), without(r.label.periods, r.own.periods)
	// A year in the label across, as in "Notes due 2025", says nothing of this one.
	across := p.cell.row.label
	if r.why == WhyOtherRow {
		across = p.cell.row.table.columns[p.cell.column].label
	}
	said := without(p.periods, across.periods)
	// "前期" is named far more often than a figure is given for it.
	said = slices.DeleteFunc(said, func(p period) bool { return p.year == lastYear && !anyMeans([]period{p}, own) })
	if len(own) == 0 || len(own) != len(other) || !anyMeans(said, other) || anyMeans(said, own) {
		return 0
	}
	// Of the cells for that year, the rival is the one that the words fit best.
	words := p.figure.sentence.words
	isOtherwiseAlike := coverage(r.own, r.label, words) <= 0 && coverage(r.label, r.own, words) != 0
	if isOtherwiseAlike {
		return 2
	}
	if r.why == WhyOtherColumn && coverage(r.own, r.label, words) < 1 {
		return 0.1
	}
	return 0
}

// namesWordsOf returns a score above zero if the words that go with the figure
// are those of the rival's label, and not of its own.
func (p place) namesWordsOf(r rival) float64 {
	isChangeCell := p.cell.isPercent() || p.cell.row.table.columns[p.cell.column].isChange
	isOtherPeriod := len(r.label.periods) > 0 && len(without(r.label.periods, r.own.periods)) > 0
	if isOtherPeriod && !anyMeans(p.periods, r.label.periods) || !isChangeCell && change().match(p.figure.around()) {
		return 0
	}
	near := slices.Concat(p.lead, p.tail)
	named, own := coverage(r.label, r.own, near), coverage(r.own, r.label, p.rest)
	isWhole := !slices.Contains(r.label.namedIn(near), false) && len(r.label.words) > 0
	switch {
	case named < 0 && own == 0:
		// The rival's label is a part of the figure's own, as "Virginia" is of "West Virginia".
		isInSentence := !slices.Contains(r.label.namedIn(p.rest), false) && len(r.label.words) > 0
		if isInSentence && r.label.namedIn(near)[len(r.label.words)-1] && differsByName(r.own, r.label) {
			return 0.5
		}
	case own < 0 && len(r.own.words) > 0, isCatchAll(r.own), isCatchAll(r.label):
		if isWhole && named > 0 && (own <= 0 || len(r.label.words) > 1 && named-own > 0.5 && !isCatchAll(r.label)) {
			return named
		}
	case own <= 0 && named >= 0.5, isWhole && len(r.label.words) > 1 && named-own > 0.5:
		return named
	}
	return 0
}

// coverage returns the share that is among words of what tells one label from
// another. It is -1 if nothing does.
func coverage(l, other label, words []word) float64 {
	telling, found := 0, 0
	for i, isNamed := range l.namedIn(words) {
		if !other.has(l.words[i]) {
			telling++
			if isNamed {
				found++
			}
		}
	}
	if telling > 0 && found > 0 {
		return float64(found) / float64(telling)
	}
	// Rows of one name are told apart by their groups.
	wider := label{words: slices.DeleteFunc(slices.Clone(l.wider), other.has)}
	named := wider.namedIn(words)
	switch {
	case telling == 0 && len(named) == 0:
		return -1
	case !slices.Contains(named, true):
		return 0
	case telling == 0 && !slices.Contains(named, false):
		return 1
	}
	return 0.1
}

// catchAll holds the stems of the labels that any words can paraphrase.
var catchAll = []string{"total", "other", "net", "all", "consolid", "合計", "計", "総数", "他"}

// isCatchAll reports whether a label is that of a total or a remainder.
func isCatchAll(l label) bool {
	return len(l.words) == 0 || slices.ContainsFunc(l.words, func(w word) bool { return w.stem != "net" && slices.Contains(catchAll, w.stem) })
}

// differsByName reports whether a label adds to another a word or two that a
// sentence about it could not leave out.
func differsByName(l, part label) bool {
	const most = 2
	extra := slices.DeleteFunc(slices.Clone(l.words), part.has)
	canBeLeftOut := func(w word) bool { return slices.Contains(catchAll, w.stem) }
	return len(extra) > 0 && len(extra) <= most && !slices.ContainsFunc(extra, canBeLeftOut) && !isRate(l.text)
}
