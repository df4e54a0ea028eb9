package check

import (
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/shirabe-agent/shirabe"
)

// A figure is a number that an answer states as a fact.
type figure struct {
	// values are the ways to read it.
	values []number
	hedge  hedge
	// year is set for one that cannot have been rounded, and dated for any part
	// of a date.
	year, dated bool
}

// cues holds patterns for the text on either side of a number.
type cues struct{ before, after *regexp.Regexp }

func newCues(before, after string) cues {
	return cues{regexp.MustCompile(`(?i)(?:` + before + `)[ $¥€£]*$`), regexp.MustCompile(`^(?:` + after + `)`)}
}

func (c cues) match(before, after string) bool {
	return c.before.MatchString(before) || c.after.MatchString(after)
}

var hedges = sync.OnceValue(func() map[hedge]cues {
	const counter = `[\p{Han}\p{Katakana}ーa-z]{0,6}?`
	return map[hedge]cues{
		about: newCues(`\b(?:about|around|roughly|approximately|approx\.|some|close to|estimated|circa)|[~≈約]|およそ|ほぼ|おおむね`, counter+`(?:程度|ほど|前後|くらい|ぐらい)`),
		over:  newCues(`\b(?:over|more than|above|at least|exceed(?:s|ed|ing)?)|>`, `\+|`+counter+`(?:以上|を?超|余|あまり|強|を上回)`),
		under: newCues(`\b(?:under|less than|fewer than|below|nearly|almost)|<`, counter+`(?:近く|近い|弱|未満|足らず|を下回)`),
	}
})

// pointers mark a number that points at something, as in "page 3" or "3つ".
var pointers = sync.OnceValue(func() cues {
	return newCues(`\b(?:pp?\.|pages?|step|table|figure|fig\.|slide|option|footnote)|(?:^|\P{Han})[図表]|ステップ|手順|\[\^|#`, `つ|点目|(?:ページ|頁)(?:$|[^の]|の[表図])`)
})

var dates = sync.OnceValue(func() cues {
	const month = `(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.?`
	return newCues(`\b`+month+`|\d{4}[-/](?:\d\d?[-/])?`, `[年月日]|(?:st|nd|rd|th)? `+month)
})

// enumerates reports whether a number only labels an item: "1. ", "(2)", "[3]".
func enumerates(text, before, after string) bool {
	opens := strings.TrimSpace(before) == "" || strings.HasSuffix(before, "\n")
	next, _ := utf8.DecodeRuneInString(after)
	small := utf8.RuneCountInString(text) <= 2
	return small && (opens && strings.ContainsRune(".．)）:：、", next) && utf8.RuneCountInString(after) > 1 || strings.HasSuffix(before, "[") && next == ']') ||
		utf8.RuneCountInString(text) == 1 && hasSuffix(before, "(", "（") && strings.ContainsRune(")）", next)
}

// checkFigures checks each figure of a block against its sentence's citations.
func (e *examiner) checkFigures(b *block) {
	units := notedUnits(b.headings)
	for _, n := range numbers(b.prose) {
		text := b.prose[n.start:n.end]
		before, after := b.around(n.start, n.end)
		// A small number in words is more often a turn of phrase than a finding.
		idiom := n.spelled && (!n.percent && n.value.Cmp(power(2)) <= 0 || utf8.RuneCountInString(text) == 1)
		if n.name || idiom || !n.percent && n.scale == 0 && (enumerates(text, before, after) || pointers().match(before, after)) {
			continue
		}
		f := figure{values: withNotedUnits(n, units)}
		for _, h := range []hedge{about, over, under} {
			if f.hedge == unhedged && hedges()[h].match(before, after) {
				f.hedge = h
			}
		}
		f.year = n.isYear() && !strings.ContainsAny(text, ",，") && (f.hedge == unhedged || strings.HasPrefix(after, "年"))
		f.dated = f.year || dates().match(before, after)
		c := shirabe.Check{Kind: shirabe.CheckFigure, Text: text}
		c.Start, c.End = b.span(n.start, n.end)
		c.Status, c.Source, c.Why = e.findFigure(f, e.citing(b.span(b.widen(n.start, n.end))))
		e.checks = append(e.checks, c)
	}
}

func (e *examiner) findFigure(f figure, cited []*citation) (status shirabe.CheckStatus, source, why string) {
	if len(cited) == 0 {
		return shirabe.Unchecked, "", WhyUncited
	}
	for _, c := range cited {
		if c.status == shirabe.Found && (e.amounts(c).state(f) || f.dated && e.amountsIn(c.document.date).state(f)) {
			return shirabe.Found, c.Location, ""
		}
	}
	if yields(e.calculations().sound, f) {
		return shirabe.Found, "", WhyCalculated
	}
	for _, c := range cited {
		// A server-side search cites only the start of a passage.
		if c.status == shirabe.Found && c.document.fetched != "" && e.amountsIn(c.document.fetched).state(f) {
			return shirabe.Found, c.Location, WhyOnPage
		}
	}
	for _, c := range cited {
		if c.status == shirabe.Unchecked {
			return shirabe.Unchecked, c.Location, c.why
		}
	}
	source = cited[0].Location
	switch {
	case yields(e.calculations().unsound, f):
		return shirabe.NotFound, source, WhyOperands
	case e.amountsIn(e.asked).state(f):
		return shirabe.Unchecked, "", WhyFromQuestion
	}
	return shirabe.NotFound, source, WhyNotInPassage
}

// amounts returns the values in a cited passage and in its source's title.
func (e *examiner) amounts(c *citation) amounts {
	return e.amountsIn(c.Quote + "\n" + c.document.title)
}

func (e *examiner) amountsIn(text string) amounts {
	a, ok := e.parsed[text]
	if !ok {
		a = amountsIn(text)
		e.parsed[text] = a
	}
	return a
}

func (e *examiner) sortCalculations() calculations {
	cited, given := operands{}, operands{}
	for _, c := range e.citations {
		if c.status != shirabe.NotFound {
			cited.add(e.amounts(c))
			if len(e.amounts(c).percent) > 0 {
				given.allow(power(2)) // the whole that a share is taken from
			}
		}
	}
	given.add(e.amountsIn(e.asked))
	return newCalculations(e.res, cited, given)
}
