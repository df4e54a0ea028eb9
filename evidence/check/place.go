package check

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// A place is what a sentence says about where one figure belongs, read beside the
// cell that has that figure.
type place struct {
	figure *figure
	cell   *cell
	clause clause
	named  *namedRows
	// isChange is set if the figure is one by which something moved.
	isChange bool
	// periods are those of the clause or, if it has none, of the sentence.
	periods []period
	// lead and tail are the words before and after the figure that can name it.
	lead, tail []word
	// rest are the other words of the sentence that no other figure has a claim on.
	rest []word
}

func (f *figure) place(c *cell) place {
	p := place{figure: f, cell: c, clause: f.clause(), named: f.sentence.rowsNamedIn(c.row.table)}
	p.periods = p.clause.periods
	before, after := f.around()
	p.isChange = change().match(before, after)
	switch isCompared := compared().match(before, after); {
	case otherTime().match(before, after) && !p.hasPeriodBeside(), isCompared && !p.hasPeriodBeside():
		p.periods = nil
	case len(p.periods) == 0:
		p.periods = f.periodsWithin(0, len(f.sentence.text))
		// In "5, down from 6 in 2022" the year is not that of the first.
		for _, other := range f.sentence.amounts() {
			if other.Start > f.Start && compared().match(other.around()) {
				p.periods = slices.DeleteFunc(p.periods, func(p period) bool { return p.start > other.Start })
			}
		}
	}
	p.tail = p.findTail()
	if !whole().match(before, after) && !p.isDescribedOtherwise() && !p.isNamedOtherwise() {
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
	return slices.ContainsFunc(p.named.best, func(r *row) bool {
		return r != p.cell.row && coverage(r.label, p.cell.row.label, p.clause.words) == 1
	})
}

// findTail returns the phrase that goes on from the figure, as in "5 tonnes of diesel".
func (p place) findTail() []word {
	const longest = 7
	before, after := p.figure.around()
	// In "a $5 million expense" the noun says what kind of amount it is, and names no row.
	if hasSuffix(strings.TrimRight(before, "$¥€£"), " a ", " an ") {
		return nil
	}
	if strings.ContainsFunc(after, isUnspaced) && !strings.Contains(after[:min(len(after), len("万トンの"))], "の") {
		return nil
	}
	var tail []word
	for i, w := range p.clause.words {
		if w.start < p.figure.End {
			continue
		}
		if slices.ContainsFunc(p.figure.sentence.amounts(), func(f *figure) bool { return f.Start > p.figure.Start && f.Start < w.start }) {
			break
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
	return w.role == naming && !p.named.isKnown[w.start]
}

// isVerb goes by the form of a word: its ending or, in Japanese, that it is one character.
func isVerb(w word) bool {
	irregular := []string{"rose", "fell", "grew", "held", "made", "took", "brought", "came", "stood", "spent", "paid", "went"}
	return hasSuffix(w.written, "ed", "ing") || slices.Contains(irregular, w.written) || len(w.written) == len("対") && w.written[0] >= utf8.RuneSelf
}

// partsOfYear say when, though they can also tell one column from another.
var partsOfYear = []string{"quarter", "half", "month", "first", "second", "third", "fourth", "final"}

// isDescribedOtherwise reports whether the figure is followed by a name of its
// own that is not the source's, as in "5 million of staff costs".
func (p place) isDescribedOtherwise() bool {
	// What follows a percentage is what it is a share of.
	if len(p.tail) == 0 || p.figure.Percent || p.tail[0].role != linking && p.tail[0].stem[0] < utf8.RuneSelf {
		return false
	}
	known := p.cell.row.passage.wordSet()
	hasName := false
	for _, w := range p.tail {
		if w.role == linking && hasName {
			break
		}
		if p.isForeign(w) && !known[w.stem] && !p.followsFigure(w) && !slices.Contains(partsOfYear, w.stem) && !slices.Contains(catchAll, w.stem) {
			return true
		}
		hasName = hasName || w.role != linking
	}
	return false
}

// isNamedOtherwise reports whether the figure comes right after a name of its own
// that is not the source's, as in "a profit of 5" or "Britain's 5".
func (p place) isNamedOtherwise() bool {
	before := slices.DeleteFunc(slices.Clone(p.clause.words), func(w word) bool { return w.start >= p.figure.Start })
	if len(before) < 2 || before[len(before)-1].stem != "of" && before[len(before)-1].stem != "s" {
		return false
	}
	name := before[len(before)-2]
	isCompound := len(before) > 2 && before[len(before)-3].role == naming && !p.isForeign(before[len(before)-3])
	return p.isForeign(name) && !isCompound && !p.cell.row.passage.wordSet()[name.stem]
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
			slices.ContainsFunc(p.named.best, func(r *row) bool { return slices.Contains(r.label.namedIn([]word{w}), true) })
		lead = append(lead, w)
	}
	return lead
}

// followsFigure reports whether w is the unit of a figure, such as the 円 of "5億円".
func (p place) followsFigure(w word) bool {
	return slices.ContainsFunc(p.figure.sentence.figures, func(f *figure) bool { return f.End == w.start })
}
