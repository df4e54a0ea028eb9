package check

import (
	"slices"
	"strings"
	"sync"
)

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
		const other = `(?:earlier|before|prior|previous(?:ly)?|preceding|following|next|later|last|ago|opening|year after)`
		return newCues(`\b`+other+`\b[^,;\d]{0,30}|[前翌昨][年期][^、\d比]{0,12}|期首[^、\d]{0,8}`, `(?: [a-z-]+){0,3} `+other+`\b`)
	})
	// whole marks the total that something is a part of.
	whole = sync.OnceValue(func() cues {
		return newCues(`\b(?:out of|of (?:the|a|an|its|their|\w+['’]s))(?: [a-z'’]+){0,2}`, counter+`(?:のうち|中)`)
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
