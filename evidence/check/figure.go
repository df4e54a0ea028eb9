package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/quantity"
)

// checkFigures checks each figure against what its sentence cites.
func (e *examiner) checkFigures(sentences []*sentence) {
	var figures []*figure
	for _, s := range sentences {
		e.matchFigures(s)
		for _, f := range s.figures {
			f.finding = e.findFigure(f)
			f.finding.isOfDate = f.isDate
			f.finding.isDistinct = len(f.matches) == 1 && !f.isSmallWord || f.Significant() >= distinctDigits
		}
		s.checkEquations()
		figures = append(figures, s.figures...)
	}
	e.compareWithUnusedResults(figures)
	for _, f := range figures {
		if f.finding.status != "" {
			start, end := f.span()
			e.add(shirabe.CheckFigure, f.sentence.text[f.Start:f.End], start, end, f.finding)
		}
	}
}

// matchFigures finds what each figure of s is like in the cited passages. "180 116"
// is taken as two figures if only its parts are there.
func (e *examiner) matchFigures(s *sentence) {
	if len(s.figures) == 0 {
		return
	}
	cited := mentionsOf(s.passages())
	var figures []*figure
	for _, f := range s.figures {
		f.matches = f.matchesAmong(cited)
		var parts []*figure
		for _, n := range f.Parts {
			n.Start, n.End = n.Start+s.lead, n.End+s.lead
			part := &figure{Number: n, sentence: s, readings: n.Readings()}
			part.matches = part.matchesAmong(cited)
			if len(part.matches) > 0 {
				parts = append(parts, part)
			}
		}
		if len(f.matches) > 0 || len(parts) == 0 || len(parts) < len(f.Parts) {
			parts = []*figure{f}
		}
		figures = append(figures, parts...)
	}
	s.figures = figures
}

func mentionsOf(passages []*passage) []*mention {
	var mentions []*mention
	for _, p := range passages {
		mentions = append(mentions, p.parse().mentions...)
	}
	return mentions
}

// findFigure tries each way in which a figure can be right before it calls it
// wrong. The finding has no status if the figure needs no check.
func (e *examiner) findFigure(f *figure) finding {
	cited := f.bestOf(f.matches)
	if cited.status == shirabe.Found {
		return cited
	}
	if e.ownWords().has(f) {
		return finding{}
	}
	if f.isSmallWord {
		return e.findSmallWord(f, cited)
	}
	for _, find := range []func(*figure) finding{e.findInSurroundings, e.findInResults, e.findWorkedOut} {
		if found := find(f); found.status == shirabe.Found {
			return found
		}
	}
	isMisplaced := cited.why == WhyOtherRow || cited.why == WhyOtherColumn
	if isMisplaced || cited.status == shirabe.Unchecked {
		return cited
	}
	if found := e.findElsewhere(f); found.status != "" {
		return found
	}
	return e.explainMissing(f, cited)
}

// bestOf returns the finding for the best of some matches that is not from the
// wrong row or column, or else for the best.
func (f *figure) bestOf(matches []match) finding {
	var misplaced finding
	var rivalLabel label
	// Prose that repeats a misplaced cell is no second source, so cells come first.
	inCells := slices.DeleteFunc(slices.Clone(matches), func(m match) bool { return m.cell == nil || m.fit == wrong })
	if len(inCells) > mostRivals {
		score := func(m match) float64 { return f.sentence.rowsNamedIn(m.cell.row.table).scores[m.cell.row] }
		slices.SortStableFunc(inCells, func(a, b match) int { return cmp.Compare(score(b), score(a)) })
		inCells = inCells[:mostRivals]
	}
	var best *match
	for i, m := range inCells {
		r, isMisplaced := f.misplaced(m.cell)
		if !isMisplaced {
			best = &inCells[i]
			break
		}
		if misplaced.status == "" {
			misplaced, rivalLabel = m.finding(shirabe.NotFound, r.why), r.label
			misplaced.evidence = slices.Insert(misplaced.evidence, 0, r.cell.evidence())
		}
	}
	for i, m := range matches {
		isRepeat := misplaced.status != "" && m.line != nil && !m.line.names(rivalLabel)
		if m.cell == nil && m.fit > wrong && !isRepeat && (best == nil || m.fit > best.fit) {
			best = &matches[i]
		}
	}
	switch {
	case best != nil && best.fit == same:
		return best.finding(shirabe.Found, "")
	case best != nil:
		return best.finding(shirabe.Unchecked, best.why)
	case misplaced.status == "" && len(matches) > 0:
		return matches[0].finding(shirabe.NotFound, matches[0].why)
	}
	return misplaced
}

// names reports whether a sentence of a source has most of a label's words, or one of its years.
func (l *line) names(other label) bool {
	named := other.namedIn(splitWords(l.text))
	missing := len(slices.DeleteFunc(slices.Clone(named), func(isNamed bool) bool { return isNamed }))
	return anyMeans(periodsIn(l.text), other.periods) || len(other.periods) == 0 && 2*missing <= len(named)
}

func (m match) finding(status shirabe.CheckStatus, why string) finding {
	found := finding{status: status, why: why}
	if p := m.passage(); p != nil {
		found.source, found.passages = p.reading.source.Location, []*passage{p}
		found.evidence, found.cell = []shirabe.Evidence{m.evidence()}, m.cell
	}
	return found
}

// findInSurroundings looks in the title, the headings and the tables' headers that
// the cited passages stand under and, for a date, anywhere in the cited sources.
func (e *examiner) findInSurroundings(f *figure) finding {
	for _, p := range f.sentence.passages() {
		isThere := f.isAmong(p.surroundings())
		if !isThere && f.isDate {
			isThere = slices.ContainsFunc(p.reading.document.passages(), func(other *passage) bool {
				return f.isAmong(other.parse().mentions) || f.isAmong(other.surroundings())
			})
		}
		if isThere {
			return finding{status: shirabe.Found, source: p.reading.source.Location}
		}
	}
	return finding{}
}

func (f *figure) isAmong(mentions []*mention) bool {
	return slices.ContainsFunc(mentions, func(m *mention) bool {
		fit, _ := f.compare(m)
		return fit == same
	})
}

func (d *document) passages() []*passage {
	var passages []*passage
	for _, r := range d.readings {
		passages = append(passages, r.passages...)
	}
	return passages
}

// findElsewhere looks in the rest of the cited sources. That settles it for the
// rest of a cited table, and for a page of which a search gave only an excerpt.
func (e *examiner) findElsewhere(f *figure) finding {
	cited := f.sentence.passages()
	var documents []*document
	var near, far []*passage
	for _, p := range cited {
		if d := p.reading.document; !slices.Contains(documents, d) {
			documents = append(documents, d)
			far = append(far, d.passages()...)
		}
	}
	far = slices.DeleteFunc(far, func(other *passage) bool {
		isNear := other.reading.fetched || slices.ContainsFunc(cited, other.sharesTable)
		if isNear && !slices.Contains(cited, other) {
			near = append(near, other)
		}
		return isNear || slices.Contains(cited, other)
	})
	found := f.bestOf(f.agreeing(near))
	if found.status == shirabe.Found {
		found.why = WhyOnPage
	}
	if found.status != "" {
		return found
	}
	// A long source has most short numbers somewhere.
	matches := slices.DeleteFunc(f.agreeing(far), func(m match) bool { return f.Significant() < 3 && !e.isOnSubject(f, m.mention) })
	found = f.bestOf(matches)
	if found.status == shirabe.Found {
		found.status, found.why = shirabe.Unchecked, WhyElsewhere
	}
	return found
}

// agreeing returns the numbers in some passages that f is, or may be.
func (f *figure) agreeing(passages []*passage) []match {
	return slices.DeleteFunc(f.matchesAmong(mentionsOf(passages)), func(m match) bool { return m.fit == wrong })
}

func (p *passage) sharesTable(other *passage) bool {
	return p.reading == other.reading && slices.ContainsFunc(p.tables(), func(t *table) bool { return slices.Contains(other.tables(), t) })
}

// isOnSubject reports whether the sentence or the row of m shares words with that of f.
func (e *examiner) isOnSubject(f *figure, m *mention) bool {
	const enough = 2
	if m.cell != nil {
		return wordsOf(m.cell.row.label.text).shared(wordsOf(f.sentence.text)) > 0
	}
	return wordsOf(m.line.text).shared(wordsOf(f.sentence.text)) >= enough
}

// explainMissing is the finding for a figure that is not in what its sentence
// cites. cited is that for a number there with the same digits, if there is one.
func (e *examiner) explainMissing(f *figure, cited finding) finding {
	s := f.sentence
	for _, c := range s.cited {
		if c.check.Status == shirabe.Unchecked {
			return finding{status: shirabe.Unchecked, source: c.Location, why: c.check.Why, evidence: c.check.Evidence}
		}
	}
	if found := e.findInResults(f); found.status != "" && (found.why == WhyOperands || cited.status == "") {
		return found
	}
	switch {
	case f.isAmong(e.ownWords().asked):
		return finding{status: shirabe.Unchecked, why: WhyFromQuestion}
	case len(s.cited) == 0, s.borrowed && cited.status == "":
		return e.findUncited(f)
	case cited.status != "":
		return cited
	case f.isImpliedYear():
		return finding{status: shirabe.Unchecked, source: s.cited[0].Location, why: WhyImplied}
	}
	return finding{status: shirabe.NotFound, source: s.cited[0].Location, why: WhyNotInPassage}
}

// findUncited leaves an uncited figure unchecked, and notes where a source has it.
func (e *examiner) findUncited(f *figure) finding {
	found := finding{status: shirabe.Unchecked, why: WhyUncited}
	if f.isDate {
		return found
	}
	matches := f.agreeing(e.allPassages())
	found.isNowhere = len(matches) == 0
	const most = 2
	for _, m := range matches {
		if p := m.passage(); len(found.passages) < most && !slices.Contains(found.passages, p) && (f.Significant() >= 3 || e.isOnSubject(f, m.mention)) {
			found.passages = append(found.passages, p)
		}
	}
	return found
}

// isImpliedYear reports whether f is the year beside one in the cited passages,
// and either is a fiscal year or may be what they call "the following year".
func (f *figure) isImpliedYear() bool {
	year := f.Year()
	if year == 0 {
		return false
	}
	isFiscal := fiscalYear().match(f.around())
	return slices.ContainsFunc(f.sentence.passages(), func(p *passage) bool {
		isBeside := func(m *mention) bool { return m.Year() == year-1 || m.Year() == year+1 }
		return slices.ContainsFunc(slices.Concat(p.parse().mentions, p.surroundings()), isBeside) &&
			(isFiscal || strings.Contains(p.text, "年度") || otherYear().MatchString(p.text))
	})
}

// findSmallWord faults a number such as "five" only if the source gives another
// one before the same word. The answer may have counted for itself.
func (e *examiner) findSmallWord(f *figure, cited finding) finding {
	if len(f.sentence.cited) == 0 || f.sentence.borrowed {
		return finding{}
	}
	_, after := f.around()
	counted := nextWord(after)
	for _, m := range mentionsOf(f.sentence.passages()) {
		if m.line == nil || m.Year() != 0 || m.Form != quantity.Digits && m.Form != quantity.Spelled || f.Value == 1 && m.Unit == nil {
			continue
		}
		isSameThing := counted != "" && nextWord(m.line.text[m.End:]) == counted || f.Unit != nil && slices.Equal(f.Unit, m.Unit)
		if isSameThing && f.hedge == quantity.Unhedged && !e.isAnyResult(f) {
			return match{mention: m}.finding(shirabe.NotFound, WhyOtherNumber)
		}
	}
	if cited.why == WhyUnit && f.Unit != nil {
		return cited
	}
	// "One of" and "the two" count nothing, and no source need write a rank.
	if f.Value <= 2 || hasPrefix(after, "位", "番", "st", "nd", "rd", "th") {
		return finding{}
	}
	if found := e.findInResults(f); found.status == shirabe.Found {
		return found
	}
	return finding{status: shirabe.Unchecked, source: f.sentence.cited[0].Location, why: WhyImplied}
}

func (e *examiner) isAnyResult(f *figure) bool { return e.findInResults(f).status == shirabe.Found }

// nextWord returns the stem of the word that text begins with, if it names something.
func nextWord(text string) string {
	_, text = around(text, 0, 0)
	words := splitWords(text)
	if len(words) == 0 || words[0].start > 1 || words[0].role != naming && words[0].stem != "years" {
		return ""
	}
	return words[0].stem
}
