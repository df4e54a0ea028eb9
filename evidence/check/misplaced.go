package check

import (
	"cmp"
	"slices"
	"strings"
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

// namedRows is what one sentence names of one table.
type namedRows struct {
	// scores says how well it names each row that it names at all.
	scores map[*row]float64
	// best are the few rows with the highest scores.
	best []*row
	// isKnown holds the words of the sentence that are in some label, by their start.
	isKnown map[int]bool
}

// mostRivals keeps the work on a figure from growing with its table.
const mostRivals = 32

func (s *sentence) rowsNamedIn(t *table) *namedRows {
	if named := s.named[t]; named != nil {
		return named
	}
	s.analyse()
	named := &namedRows{scores: map[*row]float64{}, isKnown: map[int]bool{}}
	for _, c := range t.columns {
		named.note(c.label, s.words)
	}
	for _, r := range t.rows {
		score := named.note(r.label, s.words)
		if anyMeans(s.periods, r.label.periods) {
			score++
		}
		if score > 0 {
			named.scores[r], named.best = score, append(named.best, r)
		}
	}
	slices.SortStableFunc(named.best, func(a, b *row) int { return cmp.Compare(named.scores[b], named.scores[a]) })
	named.best = named.best[:min(len(named.best), mostRivals)]
	s.named[t] = named
	return named
}

// note records which words a label has, and returns a score for how many of its own they are.
func (n *namedRows) note(l label, words []word) float64 {
	found := 0
	for _, w := range words {
		if w.role != parting && (l.has(w) || w.initials() != "" && slices.Contains(l.namedIn([]word{w}), true)) {
			n.isKnown[w.start] = true
			found++
		}
	}
	return float64(found) + float64(found)/float64(1+len(l.words))
}

// rivalsOf returns the figures of the same kind as c that s may mean instead: in its
// row, and in its column.
func (s *sentence) rivalsOf(c *cell) []rival {
	t := c.row.table
	var rivals []rival
	isAlike := func(other *cell) bool { return other != nil && other != c && other.isPercent() == c.isPercent() }
	for _, r := range s.rowsNamedIn(t).best {
		// A subtotal with no label can be named only by the rows that it comes from.
		if other := r.cell(c.column); isAlike(other) && c.row.label.text != "" {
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
	// The label beside a formula is that of its result, and not of its operands.
	if c == nil || !c.isFigure || f.sentence.hasFormula {
		return rival{}, false
	}
	f.sentence.analyse()
	place := f.place(c)
	var best rival
	bestScore := 0.0
	for _, r := range f.sentence.rivalsOf(c) {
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
	isAtFault := own <= 0 && (others == 1 || f == second)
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
	isYearGiven := slices.ContainsFunc(p.figure.sentence.amounts(), func(other *figure) bool {
		return other.isIn(func(c *cell) bool {
			return c.row == p.cell.row && anyMeans(c.row.table.columns[c.column].label.periods, r.label.periods)
		})
	})
	if r.why == WhyOtherColumn && coverage(r.own, r.label, words) < 1 && !isYearGiven {
		return 0.1
	}
	return 0
}

// namesWordsOf returns a score above zero if the words that go with the figure
// are those of the rival's label, and not of its own.
func (p place) namesWordsOf(r rival) float64 {
	isChangeCell := p.cell.isPercent() || p.cell.row.table.columns[p.cell.column].isChange
	isOtherPeriod := len(r.label.periods) > 0 && len(without(r.label.periods, r.own.periods)) > 0
	if isOtherPeriod && !anyMeans(p.periods, r.label.periods) || !isChangeCell && p.isChange {
		return 0
	}
	near := slices.Concat(p.lead, p.tail)
	named, own := coverage(r.label, r.own, near), coverage(r.own, r.label, p.rest)
	isWhole := !slices.Contains(r.label.namedIn(near), false) && len(r.label.words) > 0
	if named > 0 && named < 1 && !isWhole {
		named = p.partlyNamed(r, named, near)
	}
	if (named < 1 || isCatchAll(r.label)) && p.isInLongerName(r.label, near) {
		return 0
	}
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

// partlyNamed returns what it counts for that only a share of a rival's label is
// among some words. One word is not enough, unless it begins that label and no other.
func (p place) partlyNamed(r rival, share float64, near []word) float64 {
	named := r.label.namedIn(near)
	if p.beginsOnly(r) && named[0] {
		return max(share, 0.5)
	}
	if count := len(slices.DeleteFunc(named, func(isNamed bool) bool { return !isNamed })); count < 2 {
		return 0
	}
	return share
}

// beginsOnly reports whether the first word of a rival row is in no other row's
// label, as "Defense" of "Defense, Space & Security" may be.
func (p place) beginsOnly(r rival) bool {
	if r.why != WhyOtherRow || len(r.label.words) == 0 || r.label.words[0].stem[0] >= utf8.RuneSelf {
		return false
	}
	return !slices.ContainsFunc(p.named.best, func(other *row) bool { return other != r.cell.row && other.label.has(r.label.words[0]) })
}

// isInLongerName reports whether a word of the label is only part of a name that
// the table does not have, as in "delivery cost" or "other memberships".
func (p place) isInLongerName(l label, near []word) bool {
	words := p.figure.sentence.words
	isForeignNoun := func(i int) bool {
		return i >= 0 && i < len(words) && words[i].stem != "" && words[i].stem[0] < utf8.RuneSelf && p.isForeign(words[i]) && !isVerb(words[i])
	}
	for i, w := range words {
		if !slices.Contains(near, w) || !slices.ContainsFunc(l.words, w.isLike) {
			continue
		}
		// A capital within a sentence is that of a name, such as the company's.
		if isForeignNoun(i-1) && words[i-1].written == strings.ToLower(words[i-1].written) || isCatchAll(l) && slices.Contains(catchAll, w.stem) && isForeignNoun(i+1) {
			return true
		}
	}
	return false
}
